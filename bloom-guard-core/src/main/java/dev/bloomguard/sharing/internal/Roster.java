package dev.bloomguard.sharing.internal;

import static dev.bloomguard.sharing.internal.Timing.NEVER;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.sharing.internal.RosterRequest.Stage;
import dev.bloomguard.sharing.internal.Transport.Failure;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One instance's place in the roster of its application, which protects a deploy that adds or removes a guard. The guards
 * that join with it are its list. {@link RosterReader} gives the idea.
 */
public final class Roster implements AutoCloseable {

    private final String application;
    private final String id = Ids.next();
    private final Monitor monitor = new Monitor();

    // Guarded by the monitor.
    private final Map<String, RunningMember> guards = new HashMap<>();
    private Stage stage = Stage.STARTING;
    private @Nullable Listing listing;

    /** Applications with no name count as one. */
    public Roster(@Nullable String application) {
        this.application = application == null ? "" : application;
    }

    /**
     * Called when the list of guards is complete, and before the instance writes. If other instances have a guard that
     * this one lacks, it waits until they must have noticed. It waits 8 s at most, and does not fail.
     */
    public void enlist() {
        Listing current = enter(Stage.RUNNING);
        if (current != null) {
            long giveUpAt = Timing.now() + Timing.JOIN;
            monitor.awaitAsWriter(() -> current.mayWriteAt(giveUpAt), () -> false);
        }
    }

    /** Called when the instance writes no more. If Redis does not hear of it, the others wait for the give-up. */
    @Override
    public void close() {
        Listing current = enter(Stage.GONE);
        if (current != null) {
            monitor.awaitFor(Timing.CLOSE, () -> current.ended);
        }
    }

    private @Nullable Listing enter(Stage next) {
        return monitor.get(() -> {
            stage = stage == Stage.GONE ? stage : next;
            if (listing != null) {
                listing.hurry();
            }
            return listing;
        });
    }

    /** The first guard decides where the roster is kept. */
    void add(String guard, RunningMember member, Transport transport, ExchangeLoop loop, ProtocolSettings settings) {
        monitor.run(() -> {
            guards.put(guard, member);
            if (listing == null) {
                listing = new Listing(transport, loop, settings.giveUp().toMillis());
                loop.add(listing);
            }
            listing.hurry();
        });
    }

    /** The calls that keep the instance listed. Guarded by the roster's monitor, which is never taken under a member's. */
    private final class Listing implements Conversation {

        private final Transport transport;
        private final ExchangeLoop loop;
        private final long giveUpMillis;
        private final long createdAt = Timing.now();
        private final RosterReader reader = new RosterReader();
        private final Map<String, Coverage> coverage = new HashMap<>();
        private volatile long dueAt = NEVER;
        private boolean inFlight;
        private boolean changed;
        private boolean failing;
        private boolean ended;
        private long noticedAt = NEVER;

        Listing(Transport transport, ExchangeLoop loop, long giveUpMillis) {
            this.transport = transport;
            this.loop = loop;
            this.giveUpMillis = giveUpMillis;
        }

        void hurry() {
            changed = true;
            if (!inFlight && !ended) {
                dueAt = 0;
                loop.wakeBy(dueAt);
            }
        }

        /** While Redis fails, the instance waits no longer than its guards' first writes would. */
        long mayWriteAt(long giveUpAt) {
            return noticedAt != NEVER ? noticedAt : failing ? createdAt + Timing.JOIN : giveUpAt;
        }

        @Override
        public long dueAt() {
            return dueAt;
        }

        @Override
        public void proceed(Round round) {
            monitor.run(() -> {
                RosterRequest request = new RosterRequest(id, stage, Set.copyOf(guards.keySet()), giveUpMillis);
                long startedAt = Timing.now();
                var unused = round.pipeline(transport, false)
                        .list(application, request)
                        .whenComplete((reply, thrown) -> answered(request, startedAt, reply, thrown));
                inFlight = true;
                changed = false;
                dueAt = NEVER;
            });
        }

        private void answered(RosterRequest request, long startedAt, RosterReply reply, @Nullable Throwable thrown) {
            try {
                Map<RunningMember, Coverage> news = monitor.get(() -> {
                    coverage.putAll(
                            thrown == null
                                    ? read(request, startedAt, reply)
                                    : withoutReply(request, Failure.of(thrown)));
                    Map<RunningMember, Coverage> ofMembers = new HashMap<>();
                    request.guards()
                            .forEach(guard -> ofMembers.put(
                                    requireNonNull(guards.get(guard)), requireNonNull(coverage.get(guard))));
                    return ofMembers;
                });
                news.forEach((running, latest) -> running.change(() -> running.member.hearRoster(latest)));
            } finally {
                monitor.run(() -> planNext(request, startedAt));
            }
        }

        private Map<String, Coverage> read(RosterRequest request, long startedAt, RosterReply reply) {
            long now = Timing.now();
            failing = false;
            if (request.stage() == Stage.RUNNING && noticedAt == NEVER) {
                noticedAt = now + RosterReader.waitBeforeWriting(request.guards(), reply);
            }
            return reader.read(request, reply, startedAt, now);
        }

        /** What the last reading covered stays covered. */
        private Map<String, Coverage> withoutReply(RosterRequest request, Failure failure) {
            failing = true;
            String trouble = "the roster of the application's instances cannot be read: " + failure.reason();
            Map<String, Coverage> kept = new HashMap<>();
            for (String guard : request.guards()) {
                long until = coverage.getOrDefault(guard, Coverage.UNKNOWN).until();
                kept.put(guard, new Coverage(until, false, trouble));
            }
            return kept;
        }

        private void planNext(RosterRequest request, long startedAt) {
            inFlight = false;
            ended = request.stage() == Stage.GONE;
            if (ended) {
                loop.remove(this);
            } else if (failing && stage != Stage.GONE) {
                dueAt = Timing.nextRetry(Timing.now());
            } else {
                boolean young = reader.isYoung();
                dueAt = changed ? 0 : Timing.nextBeat(startedAt, young ? Timing.UNSETTLED_HEARTBEAT : Timing.HEARTBEAT);
            }
            loop.wakeBy(dueAt);
            monitor.wakeWaiters();
        }
    }
}
