package dev.bloomguard.sharing.internal.member;

import static dev.bloomguard.sharing.internal.transport.ProtocolTime.NEVER;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.redis.internal.ScriptFailure;
import dev.bloomguard.sharing.WhenCutOff;
import dev.bloomguard.sharing.WriteRefusedException;
import dev.bloomguard.sharing.internal.Announcer;
import dev.bloomguard.sharing.internal.Delivery;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.member.CommitGate.Fate;
import dev.bloomguard.sharing.internal.member.CommitGate.PendingDelivery;
import dev.bloomguard.sharing.internal.member.Exchange.Reply;
import dev.bloomguard.sharing.internal.member.Exchange.Request;
import dev.bloomguard.sharing.internal.roster.Coverage;
import dev.bloomguard.sharing.internal.transport.Keyspace;
import dev.bloomguard.sharing.internal.transport.Monitor;
import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Member} in real time: it starts the member's exchanges when they are due, gives it their answers, and makes
 * writers wait until their rows may be committed. Its monitor guards the member, and is never held during I/O or while keys are
 * learned.
 *
 * <p>A write, for example, goes into the outbox in {@link #announce}, and the writer's own thread starts the exchange. The answer
 * comes on a thread of the Redis client, which wakes the writer. If it brings keys of other instances, another
 * thread first puts those into the filter.
 */
final class RunningMember implements Announcer {

    private static final int SECONDS_TO_STORE_MODE = 5;

    /** For what may have to wait for a filter's lock, and so must not run on a thread of the Redis client. */
    private static final Executor LEARNING = GuardRuntime.pool(2, "bloom-guard-learning");

    final Monitor monitor = new Monitor();
    final Member member;
    final ReaderDemand demand;

    private final Learner learner;
    private final Keyspace keyspace;
    private final WhenCutOff whenCutOff;
    private final Alarm alarm = new Alarm(this::exchangeIfDue);
    private final TroubleReport log;

    // Guarded by the monitor.
    private final List<CompletableFuture<Void>> awaitingMode = new ArrayList<>();
    private boolean inFlight;

    RunningMember(
            Learner learner, MemberSettings settings, Coverage coverage, Keyspace keyspace, WhenCutOff whenCutOff) {
        this.learner = learner;
        this.keyspace = keyspace;
        this.whenCutOff = whenCutOff;

        log = new TroubleReport(learner.name());
        member = new Member(learner, settings, coverage, ProtocolTime::now, ProtocolTime::newId);
        demand = new ReaderDemand(settings);
    }

    /** Waits for the first exchange, which brings the shared mode. If Redis does not answer, early writes wait instead. */
    void join() {
        change(() -> {});
        monitor.awaitFor(ProtocolTime.JOIN, () -> member.hasJoined() || member.isCutOff());
    }

    /** Changes the member, and has whatever is due then started in the background. */
    void change(Runnable change) {
        monitor.run(() -> {
            change.run();
            alarm.ringBy(plan());
            monitor.wakeWaiters();
        });
    }

    @Override
    public Delivery announce(List<long[]> hashes) {
        PendingDelivery delivery = monitor.get(() -> {
            demand.noteWrite();
            return member.enqueue(hashes);
        });
        // The caller will wait for this exchange, so its own thread starts it.
        exchangeIfDue();
        return () -> awaitCommit(delivery);
    }

    private void awaitCommit(PendingDelivery delivery) {
        if (whenCutOff == WhenCutOff.REFUSE_WRITES) {
            monitor.awaitAsWriter(
                    () -> ProtocolTime.NEVER,
                    () -> delivery.fate == Fate.ACKNOWLEDGED
                            || member.writer.refusal(delivery, ProtocolTime.now()) != null);
            String cause = monitor.get(() -> delivery.fate == Fate.ACKNOWLEDGED ? null : whyRefused(delivery));
            if (cause != null) {
                throw new WriteRefusedException("Guard '" + learner.name()
                        + "' refused a write, because the other instances could not be told of its keys: " + cause
                        + ". Retry when Redis is back, or set when-cut-off to accept-writes.");
            }
        }
        monitor.awaitAsWriter(() -> member.writer.commitAt(delivery), () -> false);
    }

    private String whyRefused(PendingDelivery delivery) {
        String cause = member.writer.refusal(delivery, ProtocolTime.now());
        return cause != null ? cause : TroubleReport.SILENT;
    }

    @Override
    public void rebuildEverywhere() {
        change(member::askForRenewal);
    }

    @Override
    public void announceCaught() {
        change(() -> member.notices.setCaught(ProtocolTime.now()));
    }

    @Override
    public void announceTrust() {
        change(member.notices::setTrusted);
    }

    @Override
    public CompletableFuture<Void> announceMode(@Nullable String mode) {
        if (monitor.get(member::isClosed)) {
            return CompletableFuture.failedFuture(
                    new IllegalStateException("Guard '" + learner.name() + "' is closed."));
        }
        CompletableFuture<Void> stored = new CompletableFuture<>();
        change(() -> {
            member.notices.setMode(mode);
            awaitingMode.removeIf(CompletableFuture::isDone);
            awaitingMode.add(stored);
        });
        return stored.orTimeout(SECONDS_TO_STORE_MODE, SECONDS).exceptionally(timeOut -> {
            String trouble = monitor.get(member::trouble);
            throw new IllegalStateException(
                    "Redis has not stored the mode of guard '" + learner.name() + "' within "
                            + SECONDS_TO_STORE_MODE + " s: " + (trouble != null ? trouble : TroubleReport.SILENT)
                            + ". It holds on this instance, which sends it when Redis is back. To be quicker, switch each instance.");
        });
    }

    @Override
    public void close(boolean writesAreOpen) {
        change(() -> member.close(writesAreOpen));
        monitor.awaitFor(ProtocolTime.CLOSE, () -> !inFlight && member.isFinished());
    }

    /** Asks for an exchange without taking the member's lock. */
    void askForExchange() {
        demand.want();
        alarm.ringBy(0);
    }

    void exchangeIfDue() {
        if (!monitor.get(this::takeTurn)) {
            return;
        }
        try {
            Request request = monitor.get(() -> member.beginExchange(demand.beginExchange(ProtocolTime.now())));
            var unused = Exchange.start(keyspace, learner.name(), request)
                    .whenComplete((reply, thrown) -> answered(request, reply, thrown));
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    /** Several threads may find an exchange due, and only one starts it. If none is due, it sets the alarm. */
    private boolean takeTurn() {
        long dueAt = plan();
        if (dueAt > ProtocolTime.now()) {
            alarm.ringBy(dueAt);
            return false;
        }
        inFlight = true;
        return true;
    }

    /** Acts on what has changed in the member, and returns when its next exchange is due. */
    private long plan() {
        if (!awaitingMode.isEmpty() && member.notices.modeIsShared()) {
            awaitingMode.forEach(future -> LEARNING.execute(() -> future.complete(null)));
            awaitingMode.clear();
        }
        if (inFlight) {
            return NEVER;
        }
        if (member.isFinished()) {
            member.reader.suspend();
            return NEVER;
        }
        return member.nextExchangeAt(demand.isWanted());
    }

    /** Ends the exchange only once, whatever is thrown. A second end would let two exchanges be in flight. */
    private void answered(Request request, Reply reply, @Nullable Throwable thrown) {
        if (thrown != null) {
            fail(thrown);
        } else if (reply.hashes().length == 0) {
            succeed(request, reply);
        } else {
            try {
                LEARNING.execute(() -> succeed(request, reply));
            } catch (RuntimeException | Error noThread) {
                fail(noThread);
            }
        }
    }

    private void succeed(Request request, Reply reply) {
        try {
            if (reply.hashes().length > 0) {
                learner.learn(reply.hashes());
            }
            monitor.run(() -> {
                demand.noteAnswer(request.hashes().length + reply.hashes().length, ProtocolTime.now());
                member.succeed(request, reply);
            });
        } catch (RuntimeException | Error thrown) {
            // The member must outlive even a full heap, or the others would drop one that goes on writing.
            fail(thrown);
            return;
        }
        endExchange();
    }

    private void fail(Throwable thrown) {
        try {
            monitor.run(() -> member.fail(ScriptFailure.from(thrown).getMessage()));
        } finally {
            endExchange();
        }
    }

    private void endExchange() {
        Runnable report = monitor.get(() -> {
            inFlight = false;
            demand.endExchange();
            monitor.wakeWaiters();
            String trouble = member.trouble();
            // The first exchanges of a process are always slow, and no lookup depends on them.
            String slowness = member.reader.mayScan() ? demand.slowness() : null;
            return () -> log.note(trouble, slowness);
        });
        try {
            report.run();
        } finally {
            exchangeIfDue();
        }
    }
}
