package dev.bloomguard.spring.internal.source;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection;
import dev.bloomguard.spring.internal.dialect.Dialect;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The connection that the guards of one data source keep while their confirmations follow each other. Without it, each
 * statement would queue for the pool behind the very flood that it is meant to stop, and callers that hold the whole pool
 * would wait for a statement that waits for them.
 *
 * <p>The connection goes back after a second without a statement, and in any case before the pool could report a leak. Its
 * successor is fetched ahead of that, so a flood never finds the guards without one. If one guard has to wait for another's
 * statement, a few more are borrowed, and go back as soon as nobody waits.
 *
 * <p>The exchange also shows whether the pool can spare the connection. Three threads that each hold one of a pool of four,
 * and ask for a second, get nowhere while the guards keep the fourth. So if no successor comes, the connection goes back,
 * unless callers with connections of their own show that the pool is only busy.
 *
 * <p>Each connection has a thread that borrows it, lends it to statements, and gives it back. So a statement never waits
 * for the pool itself, and takes whichever connection is free first.
 */
final class KeptConnection {
    private static final long IDLE_LIFE = SECONDS.toNanos(1);
    private static final long LONGEST_LIFE = SECONDS.toNanos(10);

    /** The time until a successor is asked for, and then until the pool counts as stuck. */
    private static final long RENEWAL = MILLISECONDS.toNanos(500);

    /** Hikari's least threshold for a leak. It stands in for that of any pool that does not say. */
    private static final Duration SOONEST_LEAK = Duration.ofSeconds(2);

    /** A statement may begin at the end of a connection's life, and run until its time-out. */
    private static final Duration LAST_STATEMENT = Timing.DEFAULT.confirmWait().plusMillis(300);

    private static final long WAIT_BEFORE_ANOTHER = MILLISECONDS.toNanos(2);
    private static final int MOST_CONNECTIONS = 4;

    /** A pool with a free connection lends it within this time, so that light traffic is confirmed too. */
    private static final long FIRST_CALLERS_WAIT = MILLISECONDS.toNanos(50);

    private static final String STILL_WAITS =
            "the guard still waits for one of its own; see what exhausts the pool, or enlarge it";

    private static final Cache<DataSource, KeptConnection> SHARED = Caffeine.newBuilder()
            .weakKeys()
            .weakValues()
            .executor(Runnable::run)
            .build();

    private final DataSource dataSource;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition connectionIsFree = lock.newCondition();
    private volatile Pool pool = Pool.UNKNOWN;

    /** ShardingSphere's connection stands for one of each shard, and is routed by a thread-local. */
    private volatile boolean sharded;

    // Guarded by the lock.
    private final List<Loan> held = new ArrayList<>();
    private int fetching;
    private int waiting;
    private long wantedUntil = System.nanoTime();
    private long onlyBusyUntil = wantedUntil;
    private long fetchBeganAt;
    private @Nullable SQLException lastFailure;

    private KeptConnection(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    static KeptConnection of(DataSource dataSource) {
        return SHARED.get(dataSource, KeptConnection::new);
    }

    int poolSize() {
        return pool.size();
    }

    /** One of the pool's connections, while the guards have it. */
    final class Loan {
        final BorrowedConnection connection;
        private final Thread keeper = Thread.currentThread();
        private final Condition ended = lock.newCondition();
        private final long renewAt;
        private final long endsAt;
        private boolean inUse;
        private long usedSince;

        private Loan(BorrowedConnection connection, long askedAt) {
            this.connection = connection;
            long now = System.nanoTime();
            Duration leakAfter = pool.leakAfter() == null ? SOONEST_LEAK : pool.leakAfter();
            long life = leakAfter.isZero()
                    ? LONGEST_LIFE
                    : Math.min(LONGEST_LIFE, leakAfter.minus(LAST_STATEMENT).toNanos());
            endsAt = now + life;
            // The successor will probably take as long to come as this one did.
            renewAt = askedAt + Math.min(life / 2, RENEWAL);
        }

        /** Ends a statement's use of the connection. */
        void release(boolean broken) {
            change(() -> {
                inUse = false;
                long now = System.nanoTime();
                if (now - usedSince > RENEWAL / 2) {
                    // The database has stalled, which explains a pool that lends nothing.
                    onlyBusyUntil = now + IDLE_LIFE;
                }
                if (broken) {
                    end();
                }
            });
        }

        private void end() {
            held.remove(this);
            ended.signal();
        }
    }

    /** One statement's use of a connection, which is a kept one or has been borrowed for it. */
    static final class Use implements AutoCloseable {
        final BorrowedConnection connection;
        private final @Nullable Loan loan;
        private boolean broken;

        Use(BorrowedConnection connection, @Nullable Loan loan) {
            this.connection = connection;
            this.loan = loan;
        }

        /** After a mere time-out the connection stays, since the next may be long in coming. */
        void failed(boolean reachesWrongServer) {
            broken = loan != null && (reachesWrongServer || !connection.isValid());
        }

        @Override
        public void close() {
            try {
                if (loan != null) {
                    loan.release(broken);
                } else {
                    connection.close();
                }
            } catch (SQLException | RuntimeException ended) {
                // A connection that cannot be reset is broken, and the pool discards it.
            }
        }
    }

    /**
     * Waits for a connection.
     *
     * @param moreMayFollow whether the connection is worth keeping afterwards
     */
    Use use(boolean moreMayFollow, @Nullable Dialect known, Duration patience)
            throws SQLException, InterruptedException {
        Loan loan = take(moreMayFollow);
        return new Use(loan != null ? loan.connection : BorrowedConnection.from(dataSource, known, patience), loan);
    }

    /** Returns null if no connection is kept of this pool. */
    @Nullable
    Loan take(boolean moreMayFollow) throws SQLException, InterruptedException {
        if (!mayKeep()) {
            return null;
        }
        lock.lock();
        waiting++;
        try {
            Loan loan = awaitFree();
            if (loan != null) {
                loan.inUse = true;
                loan.usedSince = System.nanoTime();
                if (moreMayFollow) {
                    want();
                }
            }
            return loan;
        } finally {
            waiting--;
            giveBackSurplus();
            lock.unlock();
        }
    }

    @SuppressWarnings("ReferenceEquality") // Each failed fetch has an exception of its own.
    private @Nullable Loan awaitFree() throws SQLException, InterruptedException {
        SQLException earlier = lastFailure;
        boolean waitedInVain = false;
        while (!sharded) {
            for (Loan loan : held) {
                if (!loan.inUse) {
                    return loan;
                }
            }
            if (lastFailure != earlier && lastFailure != null && held.isEmpty()) {
                throw lastFailure;
            }
            boolean hasRoom = held.size() < Math.min(MOST_CONNECTIONS, pool.size() / 2);
            if (fetching == 0 && lastFailure == earlier && (held.isEmpty() || (waitedInVain && hasRoom))) {
                fetch();
            }
            waitedInVain = connectionIsFree.awaitNanos(waitedInVain ? IDLE_LIFE : WAIT_BEFORE_ANOTHER) <= 0;
        }
        return null;
    }

    /** See {@code ConfirmingSource.whyNoConnectionInHand}. */
    @Nullable
    String whyNoneInHand() {
        if (!mayKeep()) {
            return "the guard keeps none of its own, since "
                    + (sharded || pool.size() == 0
                            ? "it cannot tell how many the DataSource can spare;"
                            : "the pool has fewer than " + Pool.LEAST_TO_KEEP_ONE + "; enlarge the pool, or")
                    + " put @BloomGuarded on a method that is called before the connection is taken";
        }
        lock.lock();
        try {
            boolean isFirst = held.isEmpty() && fetching == 0;
            want();
            onlyBusyUntil = wantedUntil;
            for (long left = FIRST_CALLERS_WAIT; isFirst && held.isEmpty() && fetching > 0 && left > 0; ) {
                left = connectionIsFree.awaitNanos(left);
            }
            return held.isEmpty() ? STILL_WAITS : null;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return STILL_WAITS;
        } finally {
            lock.unlock();
        }
    }

    /** Gives back whatever is idle, and waits for that: a pool that closes next would report the connection as broken. */
    void giveBack() {
        List<Loan> idle = new ArrayList<>();
        change(() -> {
            wantedUntil = System.nanoTime();
            held.stream().filter(loan -> !loan.inUse && waiting == 0).forEach(idle::add);
        });
        try {
            for (Loan loan : idle) {
                NANOSECONDS.timedJoin(loan.keeper, RENEWAL);
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** A pool may not know its size until it has started, so the answer "no" is not final. */
    private boolean mayKeep() {
        if (!pool.canSpareOne()) {
            pool = Pool.of(dataSource);
        }
        return pool.canSpareOne() && !sharded;
    }

    private void want() {
        long now = System.nanoTime();
        wantedUntil = now + IDLE_LIFE;
        if (fetching == 0 && (held.isEmpty() || now - held.get(held.size() - 1).renewAt >= 0)) {
            fetch();
        }
    }

    private void fetch() {
        Thread keeper = GuardRuntime.threads("bloom-guard-connection").newThread(this::borrowAndKeep);
        keeper.setContextClassLoader(Thread.currentThread().getContextClassLoader());
        keeper.start();
        fetching++;
        fetchBeganAt = System.nanoTime();
    }

    private void borrowAndKeep() {
        long askedAt = System.nanoTime();
        BorrowedConnection connection;
        try {
            connection = BorrowedConnection.from(dataSource, null, Timing.DEFAULT.confirmWait());
        } catch (SQLException | RuntimeException | Error failure) {
            change(() -> {
                fetching--;
                lastFailure = failure instanceof SQLException sql ? sql : new SQLException(failure.toString());
            });
            return;
        }
        try (connection) {
            pool = Pool.of(dataSource);
            sharded = connection.dialect().isSharded();
            keep(new Loan(connection, askedAt));
        } catch (SQLException | InterruptedException ended) {
            // A connection that cannot be reset is broken, and the pool discards it.
        }
    }

    private void keep(Loan loan) throws InterruptedException {
        lock.lock();
        try {
            fetching--;
            held.add(loan);
            connectionIsFree.signalAll();
            for (giveBackSurplus(); held.contains(loan); giveBackSurplus()) {
                long now = System.nanoTime();
                long left = Math.min(loan.endsAt - now, wantedUntil - now);
                // A connection that is overdue is in use or about to be, and its release ends this wait.
                var unused = loan.ended.awaitNanos(left > 0 ? left : IDLE_LIFE / 10);
            }
        } finally {
            held.remove(loan);
            lock.unlock();
        }
    }

    private void change(Runnable change) {
        lock.lock();
        try {
            change.run();
            giveBackSurplus();
            connectionIsFree.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** Only the youngest connection is worth keeping idle. */
    private void giveBackSurplus() {
        long now = System.nanoTime();
        boolean poolIsStuck = fetching > 0 && now - fetchBeganAt > RENEWAL && now - onlyBusyUntil > 0;
        int youngest = held.size() - 1;
        for (int i = youngest; i >= 0; i--) {
            Loan loan = held.get(i);
            boolean wanted = waiting > 0 || (i == youngest && now - wantedUntil < 0);
            if (!loan.inUse && (!wanted || poolIsStuck || now - loan.endsAt >= 0 || sharded)) {
                loan.end();
            }
        }
    }
}
