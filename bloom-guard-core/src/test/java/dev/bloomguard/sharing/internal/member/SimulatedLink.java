package dev.bloomguard.sharing.internal.member;

import dev.bloomguard.sharing.internal.member.Exchange.Reply;
import dev.bloomguard.sharing.internal.member.Exchange.Request;
import dev.bloomguard.sharing.internal.roster.RosterCall.RosterReply;
import dev.bloomguard.sharing.internal.roster.RosterCall.RosterRequest;
import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

/** The network between one instance and the server that it takes for the primary. */
final class SimulatedLink {

    enum Weather {
        CLEAR,
        CUT,
        REPLIES_LOST,
        /** Some packets come seconds late, and some twice. */
        ERRATIC,
        /** The next packet comes late, and then the link is cut. */
        LATE_THEN_CUT,
        /** As in a Cluster that has lost the node with the roster. */
        ROSTER_CUT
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
    void exchange(Request request, Consumer<Reply> caller) {
        Request sent = bend(request);
        send(target -> target.exchange(sent), weather, reply -> {
            if (reply != null && !world.applies(Rule.RECENT_KEYS_ARE_SENT_AGAIN)) {
                Arrays.stream(request.hashes()).forEach(acknowledged::add);
            }
            caller.accept(reply == null ? null : bend(reply));
        });
        weather = weather == Weather.LATE_THEN_CUT ? Weather.CUT : weather;
    }

    void list(RosterRequest request, Consumer<RosterReply> caller) {
        send(target -> target.list(request), weather == Weather.ROSTER_CUT ? Weather.CUT : weather, caller);
    }

    private <R> void send(Function<SimulatedServer, R> call, Weather atSending, Consumer<R> caller) {
        AtomicBoolean answered = new AtomicBoolean();
        Consumer<R> answer = reply -> {
            if (!answered.getAndSet(true)) {
                caller.accept(reply);
            }
        };
        world.after(ProtocolTime.TIME_OUT.toNanos(), () -> answer.accept(null));
        if (atSending != Weather.CUT) {
            deliver(call, atSending == Weather.LATE_THEN_CUT ? world.millis(600, 2500) : latency(), answer);
        }
        if (atSending == Weather.ERRATIC && world.oneIn(4)) {
            deliver(call, world.millis(0, world.oneIn(2) ? 3 : 6000), answer);
        }
    }

    private <R> void deliver(Function<SimulatedServer, R> call, long delay, Consumer<R> answer) {
        SimulatedServer target = server;
        world.after(delay, () -> {
            try {
                R reply = call.apply(target);
                if (weather != Weather.CUT && weather != Weather.REPLIES_LOST) {
                    world.after(latency(), () -> answer.accept(reply));
                }
            } catch (Server.Failure refused) {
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
                r.claim(),
                r.server().isEmpty() ? "" : serverId,
                r.epoch(),
                r.position(),
                r.known(),
                Arrays.stream(r.hashes())
                        .filter(hash -> !acknowledged.contains(hash))
                        .toArray(),
                r.renew(),
                r.leave(),
                r.lease() && world.applies(Rule.READER_RECORDS_ITS_NEED),
                r.notices(),
                r.overlapMillis(),
                r.settings());
    }

    private Reply bend(Reply r) {
        if (r.outcome() == Reply.Outcome.ID_TAKEN) {
            return r;
        }
        serverId = r.server();
        long missedAt =
                switch (world.missing) {
                    case GAP_ENDS_THE_GENERATION -> 0;
                    case SCAN_WAITS_FOR_TRIMMED_ROWS -> Math.min(r.missedAt(), 1);
                    default -> r.missedAt();
                };
        return new Reply(
                r.outcome(),
                world.applies(Rule.WRITER_WAITS_OUT_ITS_PROMISE_TO_THE_OLD_SERVER) ? r.server() : "always the same",
                r.epoch(),
                r.now(),
                r.position(),
                missedAt,
                r.unread() && world.applies(Rule.UNREAD_ENTRIES_VOUCH_FOR_NOTHING),
                r.members(),
                r.notices(),
                r.hashes());
    }
}
