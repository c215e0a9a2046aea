package dev.bloomguard.internal.rebuild.handover;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who waits for a scan, who is scanning, and who has yet to take the last filter. An instance reads the queue, applies one
 * of these rules to its copy and writes that back. Instances go by tickets, a new one each time that they ask. Times are
 * microseconds on the store's clock. The queue is stored as text:
 *
 * <pre>
 * queue 1 0
 * ask    ticket   kind   takes  time      for each instance that waits
 * turn   scanner  until  tickets...       the scan in progress, and those whom it serves
 * offer  scanner  time   tickets...       the filter of the last scan, and those who have not taken it
 * </pre>
 *
 * <p>Release 0.2.0 keeps the source's size in the last number of the first line, and reads 0 as unknown.
 */
final class ScanQueue {

    /** A turn ends this long after its scanner was last heard of. */
    static final long TURN_LIFE = SECONDS.toMicros(10);

    /** A scan begins once nobody has asked for this long, so that instances which noticed the same event share it. */
    private static final long QUIET = SECONDS.toMicros(1);

    private static final long LONGEST_GATHERING = SECONDS.toMicros(3);
    private static final long ASK_LIFE = HOURS.toMicros(1);
    private static final String VERSION = "queue 1 ";

    /**
     * @param kind is equal for instances whose scans would give the same keys, hashes and error rate
     * @param takes false if the instance has to see the rows itself
     */
    record Ask(String ticket, String kind, boolean takes, long at) {}

    /** A scanner, and the instances that asked before its scan began. */
    record Group(String scanner, long until, List<String> served) {}

    final long now;
    final List<Ask> asks = new ArrayList<>();
    private @Nullable Group turn;

    @Nullable
    Group offer;

    /** Leaves out what the dead have left. A time far ahead comes from the clock of another server. */
    ScanQueue(String text, long now) {
        this.now = now;
        try {
            if (text.startsWith(VERSION)) {
                text.lines().forEach(line -> read(List.of(line.strip().split(" ", -1))));
            }
        } catch (NumberFormatException | IndexOutOfBoundsException damaged) {
            // A queue that cannot be read is as good as a lost one.
            asks.clear();
            turn = null;
            offer = null;
        }
        asks.removeIf(ask -> age(ask.at) >= ASK_LIFE);
        turn = turn != null && age(turn.until - TURN_LIFE) < TURN_LIFE ? turn : null;
    }

    private long age(long time) {
        return Math.abs(now - time);
    }

    boolean isScanning(String ticket) {
        return turn != null && turn.scanner.equals(ticket);
    }

    boolean isBeingServed(String ticket) {
        return turn != null && turn.served.contains(ticket);
    }

    boolean has(Ask own) {
        return asks.contains(own)
                || isScanning(own.ticket)
                || isBeingServed(own.ticket)
                || (offer != null && offer.served.contains(own.ticket));
    }

    /** Gives the turn to the instance if it waits and may scan now, with all who wait for its kind of filter. */
    void takeTurn(Ask own) {
        boolean gathered = age(own.at) >= LONGEST_GATHERING || asks.stream().allMatch(ask -> age(ask.at) >= QUIET);
        if (turn == null && gathered && asks.remove(own)) {
            List<Ask> served = asks.stream()
                    .filter(ask -> ask.takes && ask.kind.equals(own.kind))
                    .toList();
            asks.removeAll(served);
            turn = new Group(
                    own.ticket,
                    now + TURN_LIFE,
                    served.stream().map(Ask::ticket).toList());
        }
    }

    void renewTurn(String ticket) {
        if (turn != null && isScanning(ticket)) {
            turn = new Group(ticket, now + TURN_LIFE, turn.served);
        }
    }

    /** Whether the instance still has its turn, and anybody waits for its filter. */
    boolean isAwaited(String ticket) {
        return turn != null && isScanning(ticket) && !turn.served.isEmpty();
    }

    void makeOffer(String ticket) {
        if (turn != null && isAwaited(ticket)) {
            offer = new Group(ticket, now, turn.served);
        }
    }

    /** Takes the instance out, wherever it stands. */
    void remove(String ticket) {
        asks.removeIf(ask -> ask.ticket.equals(ticket));
        turn = turn == null || isScanning(ticket) ? null : without(ticket, turn);
        offer = offer == null ? null : without(ticket, offer);
    }

    private static Group without(String ticket, Group group) {
        List<String> rest =
                group.served.stream().filter(it -> !it.equals(ticket)).toList();
        return new Group(group.scanner, group.until, rest);
    }

    /** The offer goes with the last instance that it was for. */
    String text() {
        StringBuilder text = new StringBuilder(VERSION + "0\n");
        asks.forEach(ask -> text.append("ask " + ask.ticket + " " + ask.kind + " " + ask.takes + " " + ask.at + "\n"));
        return text
                + (turn == null ? "" : line("turn", turn))
                + (offer == null || offer.served.isEmpty() ? "" : line("offer", offer));
    }

    private static String line(String label, Group group) {
        return label + " " + group.scanner + " " + group.until + " " + String.join(" ", group.served) + "\n";
    }

    private void read(List<String> words) {
        switch (words.get(0)) {
            case "ask" ->
                asks.add(
                        new Ask(words.get(1), words.get(2), words.get(3).equals("true"), Long.parseLong(words.get(4))));
            case "turn" -> turn = group(words);
            case "offer" -> offer = group(words);
            default -> {}
        }
    }

    private static Group group(List<String> words) {
        return new Group(words.get(1), Long.parseLong(words.get(2)), words.subList(3, words.size()));
    }
}
