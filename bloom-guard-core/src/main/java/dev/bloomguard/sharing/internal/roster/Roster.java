package dev.bloomguard.sharing.internal.roster;

import static dev.bloomguard.sharing.internal.transport.ProtocolTime.NEVER;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.redis.internal.ScriptFailure;
import dev.bloomguard.redis.internal.ScriptFailure.Kind;
import dev.bloomguard.sharing.internal.roster.RosterCall.RosterReply;
import dev.bloomguard.sharing.internal.roster.RosterCall.RosterRequest;
import dev.bloomguard.sharing.internal.roster.RosterCall.Stage;
import dev.bloomguard.sharing.internal.transport.Keyspace;
import dev.bloomguard.sharing.internal.transport.Monitor;
import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One instance's place in the roster of its application, which protects a deploy that adds or removes a guard, or changes its
 * sharing. The guards that join with it are its list. {@link RosterReader} gives the idea. A thread of its own
 * makes the calls, one after the other.
 */
public final class Roster implements AutoCloseable {

    /** How long the start-up of an instance that shares no guard waits to hear whether others do. */
    private static final long FIRST_LOOK = MILLISECONDS.toNanos(1500);

    /** How often it asks again while the server does not answer, and for how long: a deploy may take some minutes. */
    private static final long NEXT_LOOK = SECONDS.toNanos(1);

    private static final long LAST_LOOK = SECONDS.toNanos(600);

    private enum Activity {
        IDLE,
        /** The instance shares no guard, and has yet to learn whether others do. */
        LOOKING,
        LISTED
    }

    private final String application;
    private final String id = ProtocolTime.newId();
    private final Map<String, Consumer<Coverage>> guards = new ConcurrentHashMap<>();

    // Only the roster's thread uses these.
    private final RosterReader reader = new RosterReader();
    private final Map<String, Coverage> coverage = new HashMap<>();

    // Changed under the monitor, which is never held together with a member's.
    private final Monitor monitor = new Monitor();
    private volatile Stage stage = Stage.STARTING;
    private volatile Activity activity = Activity.IDLE;
    private boolean changed;
    private boolean failing;
    private long begunAt;
    private long noticedAt;

    /** Applications with no name count as one. */
    public Roster(@Nullable String application) {
        this.application = application == null ? "" : application;
    }

    /**
     * For an instance that shares no guard, and so announces none of its writes. It looks once whether live instances share
     * any. If so, it lists itself until they have gone, which keeps them in doubt. If not, it stores nothing and its thread
     * ends. Instances that are listed in this way have no guards, so they do not keep each other listed.
     */
    public void visit(Keyspace keyspace, Duration giveUp) {
        change(() -> begin(keyspace, giveUp));
    }

    /** Whether the instance has a line in the roster, so that it needs the server in order to leave. */
    public boolean isListed() {
        return activity == Activity.LISTED;
    }

    /**
     * Called when the list of guards is complete, and before the instance writes. If other instances have a guard that
     * this one lacks, it waits until they must have noticed. It waits 8 s at most, and does not fail.
     */
    public void enlist() {
        enter(Stage.RUNNING);
        long giveUpAt = ProtocolTime.now() + ProtocolTime.JOIN;
        monitor.awaitAsWriter(() -> mayWriteAt(giveUpAt), () -> activity == Activity.IDLE);
    }

    /** While Redis fails, the instance waits no longer than its guards' first writes would. */
    private long mayWriteAt(long giveUpAt) {
        if (activity == Activity.LOOKING) {
            return failing ? 0 : begunAt + FIRST_LOOK;
        }
        return noticedAt != NEVER ? noticedAt : failing ? begunAt + ProtocolTime.JOIN : giveUpAt;
    }

    /** Called when the instance writes no more. If Redis does not hear of it, the others wait for the give-up. */
    @Override
    public void close() {
        enter(Stage.GONE);
        monitor.awaitFor(ProtocolTime.CLOSE, () -> !isListed());
    }

    private void enter(Stage next) {
        change(() -> {
            stage = stage == Stage.GONE ? stage : next;
            changed = true;
        });
    }

    /** Adds a guard, whose member is told after each reading what is covered. The first decides where the roster is kept. */
    public void add(String guard, Consumer<Coverage> member, Keyspace keyspace, Duration giveUp) {
        change(() -> {
            guards.put(guard, member);
            changed = true;
            begin(keyspace, giveUp);
        });
    }

    private void change(Runnable change) {
        monitor.run(() -> {
            change.run();
            monitor.wakeWaiters();
        });
    }

    /** Needs the monitor. */
    private void begin(Keyspace keyspace, Duration giveUp) {
        if (stage == Stage.GONE) {
            return;
        }
        if (activity == Activity.IDLE) {
            begunAt = ProtocolTime.now();
            noticedAt = NEVER;
            failing = false;
            GuardRuntime.threads("bloom-guard-roster")
                    .newThread(() -> run(keyspace, giveUp))
                    .start();
        }
        activity = guards.isEmpty() && !isListed() ? Activity.LOOKING : Activity.LISTED;
    }

    private void run(Keyspace keyspace, Duration giveUp) {
        try {
            if (anybodyShares(keyspace)) {
                keepListed(keyspace, giveUp.toMillis());
            }
        } finally {
            change(() -> {
                activity = Activity.IDLE;
                // A guard may have been added just as a visit ended.
                if (!guards.isEmpty()) {
                    begin(keyspace, giveUp);
                }
            });
        }
    }

    /** Sharers that have lost the server are in doubt only until it is back, so a look that fails is repeated. */
    private boolean anybodyShares(Keyspace keyspace) {
        long start = ProtocolTime.now();
        while (guards.isEmpty() && stage != Stage.GONE && ProtocolTime.now() - start < LAST_LOOK) {
            try {
                return RosterCall.lookForSharers(keyspace, application).join();
            } catch (RuntimeException thrown) {
                Kind failure = ScriptFailure.from(thrown).kind();
                if (failure == Kind.REFUSED) {
                    return false;
                }
                // A client's first call may time out merely because it has to load its classes and connect.
                change(() -> failing = failure != Kind.TIMED_OUT);
                if (failure != Kind.TIMED_OUT || ProtocolTime.now() - start > FIRST_LOOK) {
                    monitor.awaitFor(NEXT_LOOK, () -> stage == Stage.GONE || !guards.isEmpty());
                }
            }
        }
        return !guards.isEmpty();
    }

    private void keepListed(Keyspace keyspace, long giveUpMillis) {
        change(() -> {
            activity = Activity.LISTED;
            failing = false;
        });
        boolean visitIsOver = false;
        while (true) {
            change(() -> changed = false);
            RosterRequest request = visitIsOver
                    ? new RosterRequest(id, Stage.GONE, Set.of(), giveUpMillis)
                    : new RosterRequest(id, stage, Set.copyOf(guards.keySet()), giveUpMillis);
            long startedAt = ProtocolTime.now();
            long next;
            try {
                RosterReply reply =
                        RosterCall.list(keyspace, application, request).join();
                read(request, reply, startedAt);
                visitIsOver = guards.isEmpty() && reader.knowsOfNobody(reply);
                next = startedAt + (reader.isYoung() ? ProtocolTime.UNSETTLED_HEARTBEAT : ProtocolTime.HEARTBEAT);
            } catch (RuntimeException | Error thrown) {
                fail(request, thrown);
                next = ProtocolTime.now() + ProtocolTime.RETRY;
            }
            if (request.stage() == Stage.GONE) {
                return;
            }
            monitor.awaitFor(next - ProtocolTime.now(), () -> changed);
        }
    }

    private void read(RosterRequest request, RosterReply reply, long startedAt) {
        long now = ProtocolTime.now();
        reader.read(request, reply, startedAt, now).forEach(this::tell);
        change(() -> {
            failing = false;
            if (request.stage() == Stage.RUNNING && noticedAt == NEVER) {
                noticedAt = now + RosterReader.waitBeforeWriting(request.guards(), reply);
            }
        });
    }

    /** What the last reading covered stays covered. */
    private void fail(RosterRequest request, Throwable thrown) {
        String trouble = "the roster of the application's instances cannot be read: "
                + ScriptFailure.from(thrown).getMessage();
        for (String guard : request.guards()) {
            tell(
                    guard,
                    new Coverage(coverage.getOrDefault(guard, Coverage.UNKNOWN).until(), false, trouble));
        }
        change(() -> failing = true);
    }

    private void tell(String guard, Coverage latest) {
        coverage.put(guard, latest);
        requireNonNull(guards.get(guard)).accept(latest);
    }
}
