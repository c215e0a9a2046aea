package dev.bloomguard.sharing.internal;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The network between one instance and the server that it takes for the primary. */
final class SimulatedLink {

    enum Weather {
        CLEAR,
        CUT,
        REPLIES_LOST,
        /** Some packets come seconds late, and some twice. */
        ERRATIC,
        /** The next packet comes late, and then the link is cut. */
        LATE_THEN_CUT
    }

    private final World world;
    private final Set<Long> acknowledged = new HashSet<>();
    private String serverId = "";
    SimulatedServer server;
    Weather weather = Weather.CLEAR;

    SimulatedLink(World world, SimulatedServer server) {
        this.world = world;
        this.server = server;
    }

    /** Answers once: with the reply, or with null after an error or the time-out. */
    void send(Request request, Consumer<Reply> caller) {
        AtomicBoolean answered = new AtomicBoolean();
        Consumer<Reply> answer = reply -> {
            if (!answered.getAndSet(true)) {
                if (reply != null && !world.applies(Rule.RECENT_KEYS_ARE_SENT_AGAIN)) {
                    Arrays.stream(request.hashes()).forEach(acknowledged::add);
                }
                caller.accept(reply == null ? null : bend(reply));
            }
        };
        world.after(ProtocolSettings.TIME_OUT.toNanos(), () -> answer.accept(null));
        Request sent = bend(request);
        if (weather == Weather.LATE_THEN_CUT) {
            weather = Weather.CUT;
            deliver(sent, world.millis(600, 2500), answer);
        } else if (weather != Weather.CUT) {
            deliver(sent, latency(), answer);
        }
        if (weather == Weather.ERRATIC && world.oneIn(4)) {
            deliver(sent, world.millis(0, world.oneIn(2) ? 3 : 6000), answer);
        }
    }

    private void deliver(Request request, long delay, Consumer<Reply> answer) {
        SimulatedServer target = server;
        world.after(delay, () -> {
            try {
                Reply reply = target.exchange(request);
                if (weather != Weather.CUT && weather != Weather.REPLIES_LOST) {
                    world.after(latency(), () -> answer.accept(reply));
                }
            } catch (IOException refused) {
                answer.accept(null);
            }
        });
    }

    private long latency() {
        return weather == Weather.ERRATIC && world.oneIn(8) ? world.millis(0, 2000) : world.millis(0, 3);
    }

    private Request bend(Request r) {
        return new Request(
                r.caller(),
                r.server().isEmpty() ? "" : serverId,
                r.epoch(),
                r.position(),
                r.known(),
                Arrays.stream(r.hashes())
                        .filter(hash -> !acknowledged.contains(hash))
                        .toArray(),
                r.renew(),
                r.leave(),
                r.overlapMillis(),
                r.terms());
    }

    private Reply bend(Reply r) {
        serverId = r.server();
        long missedAt =
                switch (world.missing) {
                    case GAP_ENDS_THE_GENERATION -> 0;
                    case SCAN_WAITS_FOR_TRIMMED_ROWS -> Math.min(r.missedAt(), 1);
                    default -> r.missedAt();
                };
        return new Reply(
                world.applies(Rule.WRITER_WAITS_OUT_ITS_PROMISE_TO_THE_OLD_SERVER) ? r.server() : "always the same",
                r.epoch(),
                r.now(),
                r.position(),
                missedAt,
                r.unread() && world.applies(Rule.UNREAD_ENTRIES_CONFIRM_NOTHING),
                r.settled(),
                r.members(),
                r.hashes());
    }
}
