package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.sharing.internal.PendingDelivery.Fate;
import dev.bloomguard.sharing.internal.ReadLease.Confirmation;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Member} in real time: its exchanges on a thread of its own, and the waits of readers and writers. */
public final class ThreadedMembership implements Voucher, Announcer {

    private static final Logger LOG = System.getLogger("dev.bloomguard.sharing");
    private static final long READER_WAIT = MILLISECONDS.toNanos(10);
    private static final long SCAN_WAIT = SECONDS.toNanos(5);

    /** A hanging exchange signals nothing, so waiters look again this often. */
    private static final long LONGEST_SLEEP = MILLISECONDS.toNanos(100);

    private final long origin = System.nanoTime();
    private final Lock lock = new ReentrantLock();
    private final Condition exchanged = lock.newCondition();
    private final Learner learner;
    private final Transport transport;
    private final @Nullable Function<String, RuntimeException> refusal;
    private final Member member;
    private final long halfLease;
    private volatile @Nullable Thread thread;
    private volatile boolean wanted;
    private boolean closed;
    private boolean troubleIsLogged;

    private ThreadedMembership(
            Learner learner,
            ProtocolSettings terms,
            Transport transport,
            @Nullable Function<String, RuntimeException> refusal) {
        this.learner = learner;
        this.transport = transport;
        this.refusal = refusal;
        halfLease = terms.lease().toNanos() / 2;
        member = new Member(learner, terms, this::now, () -> UUID.randomUUID().toString());
    }

    /**
     * Starts the thread and waits for its first exchange. If that fails, early writes wait for the join instead.
     *
     * @param refusal makes the exception for a write that was not acknowledged, or is null to accept such writes
     */
    public static Membership join(
            Learner learner,
            ProtocolSettings terms,
            Transport transport,
            @Nullable Function<String, RuntimeException> refusal) {
        ThreadedMembership membership = new ThreadedMembership(learner, terms, transport, refusal);
        Member member = membership.member;
        membership.change(() -> {});
        membership.awaitFor(Member.JOIN, () -> member.hasJoined() || member.isCutOff());
        return new Membership(membership, membership);
    }

    @Override
    public boolean vouches(long generation, boolean mayWait) {
        long callStart = now();
        Confirmation latest = member.reader.confirmation(generation);
        if (latest == null) {
            return false;
        }
        // Asking at half the lease brings the next confirmation before this one ends, so a flood does not wait.
        if (!wanted && callStart - latest.startedAt() > halfLease) {
            wanted = true;
            LockSupport.unpark(thread);
        }
        return member.reader.vouches(latest, callStart) || (mayWait && awaitConfirmation(generation, callStart));
    }

    private boolean awaitConfirmation(long generation, long callStart) {
        awaitFor(READER_WAIT, () -> {
            Confirmation latest = member.reader.confirmation(generation);
            if (latest == null || member.reader.vouches(latest, callStart)) {
                return true;
            }
            wanted = true;
            LockSupport.unpark(thread);
            return false;
        });
        Confirmation latest = member.reader.confirmation(generation);
        return latest != null && member.reader.vouches(latest, callStart);
    }

    @Override
    public boolean isReadyForScan(long waited) {
        return locked(() -> {
            member.noticeFormat();
            LockSupport.unpark(thread);
            return closed || member.reader.mayScan() || waited > (member.isCutOff() ? Member.PROMISE : SCAN_WAIT);
        });
    }

    @Override
    public long beginScan() {
        return locked(member.reader::beginScan);
    }

    @Override
    public @Nullable String doubt(long generation) {
        return locked(() -> member.doubt(generation));
    }

    @Override
    public Delivery announce(List<long[]> parts) {
        long[] hashes = parts.stream().flatMapToLong(Arrays::stream).toArray();
        PendingDelivery ticket = locked(() -> {
            PendingDelivery queued = member.enqueue(hashes);
            wake();
            return queued;
        });
        return () -> awaitCommit(ticket);
    }

    private void awaitCommit(PendingDelivery ticket) {
        if (refusal != null) {
            awaitAsWriter(() -> Member.NEVER, () -> ticket.fate == Fate.ACKNOWLEDGED || member.refusal(ticket) != null);
            String cause = locked(() -> ticket.fate == Fate.ACKNOWLEDGED ? null : whyRefused(ticket));
            if (cause != null) {
                throw refusal.apply("Guard '" + learner.name() + "' refused a write, because the other instances could"
                        + " not be told of its keys: " + cause + ". Retry when Redis is back, or set when-cut-off to"
                        + " accept-writes.");
            }
        }
        awaitAsWriter(() -> member.commitAt(ticket), () -> false);
    }

    private String whyRefused(PendingDelivery ticket) {
        String cause = member.refusal(ticket);
        return cause != null ? cause : Reasons.SILENT;
    }

    @Override
    public void rebuildEverywhere() {
        change(member::askForRenewal);
    }

    @Override
    public void close(boolean writesAreOpen) {
        change(() -> {
            closed = true;
            member.close(writesAreOpen);
            exchanged.signalAll();
        });
        Thread running = thread;
        try {
            if (running != null) {
                // Not interrupted, since it may be making the first connection of the application's own client.
                NANOSECONDS.timedJoin(running, Member.CLOSE);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        while (true) {
            Request request = null;
            long pause;
            lock.lock();
            try {
                if (member.isFinished()) {
                    member.reader.suspend();
                    thread = null;
                    return;
                }
                pause = member.nextExchangeAt(wanted) - now();
                if (pause <= 0) {
                    wanted = false;
                    request = member.beginExchange();
                }
            } finally {
                lock.unlock();
            }
            if (request == null) {
                Thread.interrupted(); // A stray interrupt would turn every park into a spin.
                LockSupport.parkNanos(this, pause);
            } else {
                exchange(request);
            }
        }
    }

    private void exchange(Request request) {
        try {
            Reply reply = transport.exchange(request);
            if (reply.hashes().length > 0) {
                learner.learn(reply.hashes());
            }
            finish(() -> member.succeed(request, reply));
        } catch (IOException failure) {
            finish(() -> member.fail(String.valueOf(failure.getMessage())));
        } catch (RuntimeException | Error failure) {
            // The thread must outlive even a full heap, or the others would drop a member that goes on writing.
            finish(() -> member.fail("sharing failed with " + failure));
        }
    }

    private void finish(Runnable outcome) {
        String trouble = locked(() -> {
            outcome.run();
            exchanged.signalAll();
            return member.trouble();
        });
        if (troubleIsLogged != (trouble != null)) {
            troubleIsLogged = trouble != null;
            String event = trouble != null ? "passes every key: " + trouble : "shares its keys again";
            LOG.log(trouble != null ? Level.WARNING : Level.INFO, "Guard '" + learner.name() + "' " + event);
        }
    }

    private void change(Runnable change) {
        locked(() -> {
            change.run();
            wake();
            return true;
        });
    }

    private void wake() {
        if (thread != null) {
            LockSupport.unpark(thread);
        } else if (!member.isFinished()) {
            Thread started = new Thread(this::run, "bloom-guard-sharing-" + learner.name());
            started.setDaemon(true);
            started.start();
            thread = started;
        }
    }

    /** Gives up on an interrupt, and leaves it set. */
    private void awaitFor(long nanos, BooleanSupplier condition) {
        long deadline = now() + nanos;
        if (!await(() -> deadline, condition)) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits through interrupts: a writer that went ahead early would commit a row that others may reject. */
    private void awaitAsWriter(LongSupplier deadline, BooleanSupplier condition) {
        boolean interrupted = false;
        while (!await(deadline, condition)) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the deadline or the condition, and returns false if an interrupt came first. */
    private boolean await(LongSupplier deadline, BooleanSupplier condition) {
        lock.lock();
        try {
            for (long left; (left = deadline.getAsLong() - now()) > 0 && !condition.getAsBoolean(); ) {
                long unused = exchanged.awaitNanos(Math.min(left, LONGEST_SLEEP));
            }
            return true;
        } catch (InterruptedException e) {
            return false;
        } finally {
            lock.unlock();
        }
    }

    private <T extends @Nullable Object> T locked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    private long now() {
        return System.nanoTime() - origin;
    }
}
