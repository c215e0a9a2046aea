package dev.bloomguard.spring.internal.source;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.confirm.Confirmer;
import dev.bloomguard.internal.confirm.Confirmer.Asker;
import dev.bloomguard.internal.confirm.SourceClient;
import dev.bloomguard.internal.lookup.Counters;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.internal.source.Presence;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection;
import dev.bloomguard.spring.internal.dialect.LogDialect;
import dev.bloomguard.spring.internal.dialect.LogDialect.Inspection;
import dev.bloomguard.spring.internal.dialect.LogDialect.Outcome;
import dev.bloomguard.spring.internal.dialect.LoggedTable;
import dev.bloomguard.spring.internal.dialect.SqlFailures;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Reads the key log of one database for all its guards, and hands each key to the {@link LogFollower}s of its table.
 *
 * <p>Callers share a <em>quick read</em> just as they share a confirmation: a {@link Confirmer} gathers them, and the statement
 * runs on the {@link KeptConnection}. A quick read takes a bounded number of rows. If it meets anything unusual, it notes that
 * as the <em>trouble</em>, and from then on the guards confirm.
 *
 * <p>The <em>upkeep</em> does all that may take long, on a connection of its own and with nobody waiting. It inspects the
 * catalog, streams a backlog such as a large import leaves, trims the log, and ends the trouble. It runs once a second while
 * absent keys come, if there is anything to do, and otherwise only often enough to keep the place.
 */
final class LogReader {
    private static final Log LOG = LogFactory.getLog(LogReader.class);
    private static final int ROWS_OF_A_QUICK_READ = 10_000;
    private static final int QUICK_RETRIES = 10;
    private static final long BUSY_INTERVAL = SECONDS.toNanos(1);
    private static final long IDLE_INTERVAL = SECONDS.toNanos(10);
    private static final long TRIM_INTERVAL = MINUTES.toNanos(1);

    /** A statement that creates a trigger holds up the table's writers while it waits for a lock. */
    private static final Duration WRITE_WAIT = Duration.ofSeconds(5);

    private static final String NOT_INSTALLED =
            "the key log is not installed, or this user may not read it; run the script that BloomGuards.logScript() and"
                    + " the endpoint's log-script give, or set log.install to true";

    private final DataSource dataSource;
    private final Scheduler scheduler;
    private final KeptConnection kept;
    private final Confirmer confirmer;
    private final List<LogFollower> followers = new CopyOnWriteArrayList<>();
    private final AtomicBoolean upkeepIsPlanned = new AtomicBoolean();
    private final AtomicBoolean readsAhead = new AtomicBoolean();
    private final AtomicInteger failuresInARow = new AtomicInteger();
    final LongAdder reads = new LongAdder();

    private volatile @Nullable LogDialect dialect;
    private volatile Map<String, List<LogFollower>> byTableId = Map.of();
    private volatile @Nullable Inspection inspection;
    private volatile @Nullable String trouble = NOT_INSTALLED;
    private volatile @Nullable String failure;
    private volatile boolean mustInspect = true;
    private volatile boolean isInstalled;

    // Times are those of System.nanoTime.
    private volatile long completeSince = System.nanoTime() - MINUTES.toNanos(1);
    private volatile long inspectionEndsAt;
    private volatile long nextUpkeepAt = System.nanoTime();
    private volatile long lastUpkeepAt = nextUpkeepAt;

    /** Guards the place. A quick read never waits for it. */
    private final ReentrantLock reading = new ReentrantLock();

    private LogDialect.@Nullable Place place;

    // Guarded by this, which the upkeep holds.
    private long places;
    private String installFailure = "";
    private long nextTrimAt = nextUpkeepAt;

    LogReader(DataSource dataSource, Scheduler scheduler, Duration confirmEvery) {
        this.dataSource = dataSource;
        this.scheduler = scheduler;
        this.kept = KeptConnection.of(dataSource);
        SourceClient client = new SourceClient(new QuickReads(), scheduler, new Counters());
        this.confirmer = new Confirmer("key log", confirmEvery.toNanos(), scheduler, () -> {}, client);
        scheduler.every(BUSY_INTERVAL, () -> {
            // Where no log is installed or expected, an idle application is sent nothing.
            boolean matters = isInstalled || followers.stream().anyMatch(LogFollower::awaitsLog);
            if (matters && System.nanoTime() - lastUpkeepAt >= (trouble != null ? interval() : IDLE_INTERVAL)) {
                planUpkeep();
            }
        });
    }

    void add(LogFollower follower) {
        followers.add(follower);
        mustInspect = true;
    }

    void remove(LogFollower follower) {
        followers.remove(follower);
    }

    void close() {
        scheduler.close();
        confirmer.close();
    }

    /** Why no read can vouch now, in words for an operator, or null. */
    @Nullable
    String trouble() {
        return trouble;
    }

    /** What has failed since the last inspection, or null. */
    @Nullable
    String failure() {
        return failure;
    }

    /** When the last read began that brought every new key. */
    long completeSince() {
        return completeSince;
    }

    /** Called for absent keys. Returns whether a read would be worth waiting for. */
    boolean isReady(long now) {
        if (now - nextUpkeepAt >= 0) {
            planUpkeep();
        }
        return trouble == null && now - inspectionEndsAt < 0;
    }

    /** Whether a read that begins after this call brings every new key. */
    CompletableFuture<Boolean> read(Asker asker) {
        return confirmer.ask(asker, List.of(this)).thenApply(answers -> answers[0] == Presence.ABSENT);
    }

    /** Starts a read for which nobody waits, unless one is under way. */
    void readAhead() {
        if (!readsAhead.get() && readsAhead.compareAndSet(false, true)) {
            var unused = read(Asker.GUARD).thenRun(() -> readsAhead.set(false));
        }
    }

    /** To the confirmer the log is a source with one key, which is absent when a read has left nothing unread. */
    private final class QuickReads implements ConfirmingSource {
        @Override
        public Presence[] lookFor(List<Object> keys) throws Exception {
            try (Session session = connect(false)) {
                return session.lookFor(keys);
            }
        }

        @Override
        public Session connect(boolean moreMayFollow) throws InterruptedException {
            KeptConnection.Use use;
            try {
                use = kept.use(moreMayFollow || readsAhead.get(), null, Timing.DEFAULT.confirmWait());
            } catch (SQLException failure) {
                failed(failure);
                return keys -> answers(keys, false);
            }
            return new Session() {
                @Override
                public Presence[] lookFor(List<Object> keys) {
                    return answers(keys, readQuickly(use));
                }

                @Override
                public void close() {
                    use.close();
                }
            };
        }

        private static Presence[] answers(List<Object> keys, boolean complete) {
            return Collections.nCopies(keys.size(), complete ? Presence.ABSENT : Presence.UNSURE)
                    .toArray(Presence[]::new);
        }

        @Override
        public int poolSize() {
            return kept.poolSize();
        }

        @Override
        public boolean canLookFor(Object key) {
            return true;
        }

        @Override
        public void forEach(Consumer<Object> sink) {}
    }

    private boolean readQuickly(KeptConnection.Use use) {
        if (!reading.tryLock()) {
            return false;
        }
        try {
            return isReady(System.nanoTime()) && read(use.connection, ROWS_OF_A_QUICK_READ);
        } catch (SQLException | RuntimeException failure) {
            use.failed(false);
            failed(failure);
            return false;
        } finally {
            reading.unlock();
        }
    }

    /** The caller holds the lock. */
    private boolean read(BorrowedConnection connection, int maxRows) throws SQLException {
        Inspection expected = inspection;
        if (place == null || expected == null) {
            return false;
        }
        long began = System.nanoTime();
        reads.increment();
        Map<String, List<LogFollower>> receivers = byTableId;
        Outcome outcome = place.read(connection, expected, maxRows, (table, parts) -> {
            for (LogFollower follower : receivers.getOrDefault(table, List.of())) {
                follower.take(parts);
            }
        });
        trouble = switch (outcome) {
            case COMPLETE -> null;
            case BEHIND -> "the guard is catching up with many new keys in the key log";
            case TOO_MANY_GAPS ->
                "many ids are missing from the key log, as after rollbacks or with an auto_increment_increment above 1";
            case CHANGED ->
                "the key log, a guarded table or the server has changed, or a proxy sends reads to a replica";
            case PLACE_LOST -> "the key log was trimmed before the guard had read it";
        };
        if (outcome == Outcome.CHANGED || outcome == Outcome.PLACE_LOST) {
            mustInspect = true;
        }
        if (outcome == Outcome.COMPLETE) {
            completeSince = began;
        } else if (outcome == Outcome.PLACE_LOST) {
            place = null;
        } else if (outcome == Outcome.BEHIND) {
            planUpkeep();
        }
        return outcome == Outcome.COMPLETE;
    }

    private void failed(Exception cause) {
        failure = describe(cause);
        trouble = failure;
        mustInspect = true;
    }

    /** The message of any other exception may quote a key. */
    static String describe(Exception failure) {
        return "the key log's reader "
                + (failure instanceof SQLException sql
                        ? StringUtils.trimTrailingCharacter(SqlFailures.describe(sql), '.')
                        : "failed with " + failure.getClass().getName());
    }

    /** Has the next upkeep look at the catalog. */
    void inspectSoon() {
        mustInspect = true;
    }

    private void planUpkeep() {
        if (!upkeepIsPlanned.get() && upkeepIsPlanned.compareAndSet(false, true)) {
            scheduler.run(Lane.BACKGROUND, () -> {
                try {
                    upkeep();
                } finally {
                    upkeepIsPlanned.set(false);
                }
            });
        }
    }

    /** The guards of an application call this in turn before their scans, and one inspection serves them all. */
    synchronized void beginScans() {
        followers.forEach(LogFollower::allowInstall);
        if (mustInspect || System.nanoTime() - lastUpkeepAt >= BUSY_INTERVAL) {
            upkeep();
        }
    }

    private synchronized void upkeep() {
        long began = System.nanoTime();
        LogDialect known = dialect;
        boolean needsNothing = known != null
                && known.inspectionHoldsFor() == null
                && !mustInspect
                && trouble == null
                && began - completeSince < BUSY_INTERVAL
                && began - nextTrimAt < 0;
        if (!needsNothing) {
            try (BorrowedConnection connection =
                    BorrowedConnection.from(dataSource, null, Timing.DEFAULT.shortWait())) {
                upkeep(connection, began);
                failuresInARow.set(0);
            } catch (SQLException | RuntimeException failure) {
                failuresInARow.incrementAndGet();
                failed(failure);
            }
        }
        lastUpkeepAt = System.nanoTime();
        boolean hasNoLog = dialect == null && !mustInspect;
        nextUpkeepAt = began + (hasNoLog ? Long.MAX_VALUE / 2 : interval());
    }

    private long interval() {
        return isInstalled && failuresInARow.get() < QUICK_RETRIES ? BUSY_INTERVAL : IDLE_INTERVAL;
    }

    private void upkeep(BorrowedConnection connection, long began) throws SQLException {
        LogDialect log = dialect != null ? dialect : connection.dialect().keyLog();
        dialect = log;
        Inspection last = inspection;
        if (log == null) {
            mustInspect = false;
            followers.forEach(follower ->
                    follower.stop("the key log needs PostgreSQL, MySQL or MariaDB, without ShardingSphere", false));
            return;
        }
        if ((mustInspect || last == null || !log.stillHolds(connection, last)) && !inspect(connection, log)) {
            return;
        }
        Duration holdsFor = log.inspectionHoldsFor();
        inspectionEndsAt = began + (holdsFor != null ? holdsFor.toNanos() : Long.MAX_VALUE / 2);
        if (trouble != null || System.nanoTime() - completeSince >= BUSY_INTERVAL) {
            reading.lock();
            try {
                connection.lend(Timing.DEFAULT.longWait(), same -> read(same, 0));
            } finally {
                reading.unlock();
            }
        }
        if (began - nextTrimAt >= 0) {
            trim(connection, log);
        }
    }

    /** Tells each guard whether its triggers are sound. Returns whether there is a log to read. */
    private boolean inspect(BorrowedConnection connection, LogDialect log) throws SQLException {
        mustInspect = false;
        List<LogFollower> all = List.copyOf(followers);
        String failedInstall = install(connection, log, all);
        isInstalled = log.isInstalled(connection);
        failure = null;
        Map<LoggedTable, List<LogFollower>> tables = new HashMap<>();
        for (LogFollower follower : all) {
            LoggedTable table = log.tableOf(follower.source.scanQuery());
            if (table == null || !isInstalled) {
                follower.stop(table == null ? LogScripts.NOT_PLAIN : NOT_INSTALLED + failedInstall, isInstalled);
            } else {
                tables.computeIfAbsent(table, any -> new CopyOnWriteArrayList<>())
                        .add(follower);
            }
        }
        if (tables.isEmpty()) {
            inspection = null;
            isInstalled = false;
            trouble = NOT_INSTALLED;
            return false;
        }
        Inspection found = log.inspect(connection, tables.keySet());
        // No read may vouch by the new inspection before every guard has heard of it.
        reading.lock();
        try {
            Inspection last = inspection;
            // If this fails halfway, some guards would have a generation but get no keys. So reads rest until it is
            // complete.
            inspection = null;
            if (place == null || last == null || !last.log().equals(found.log())) {
                place = null;
                places++;
                trouble = "the guard has yet to read the key log";
                place = log.newPlace(
                        connection,
                        all.stream()
                                .map(LogFollower::overlap)
                                .max(Duration::compareTo)
                                .orElseThrow());
            }
            Map<String, List<LogFollower>> byId = new HashMap<>();
            for (var each : tables.entrySet()) {
                LogDialect.Health health = Objects.requireNonNull(found.tables().get(each.getKey()));
                byId.put(each.getKey().id(), each.getValue());
                for (LogFollower follower : each.getValue()) {
                    String why = health.whyUnsound() == null ? null : health.whyUnsound() + failedInstall;
                    follower.inspected(connection, log, each.getKey(), places + " " + health.fingerprint(), why);
                }
            }
            byTableId = byId;
            inspection = found;
        } finally {
            reading.unlock();
        }
        return true;
    }

    /** Runs the script once for the guards that ask for that. Returns why it failed, as the end of a reason, or an empty text. */
    private String install(BorrowedConnection connection, LogDialect log, List<LogFollower> all) {
        List<JdbcKeySource> sources = all.stream()
                .filter(LogFollower::takeInstallRequest)
                .map(follower -> follower.source)
                .toList();
        try {
            for (String statement : LogScripts.install(connection, log, sources, new StringBuilder())) {
                connection.lend(WRITE_WAIT, it -> it.update(statement));
            }
        } catch (SQLException | InvalidQueryException failure) {
            installFailure = ". To install it, " + describe(failure);
        }
        return installFailure;
    }

    /** A user who may read the log but not trim it is still served. */
    private void trim(BorrowedConnection connection, LogDialect log) {
        long began = System.nanoTime();
        nextTrimAt = began + TRIM_INTERVAL;
        try {
            while (connection.lend(WRITE_WAIT, log::trim)) {
                if (System.nanoTime() - began > BUSY_INTERVAL / 4) {
                    nextTrimAt = began;
                    return;
                }
            }
        } catch (SQLException failure) {
            nextTrimAt = began + 10 * TRIM_INTERVAL;
            LOG.warn("The key log cannot be trimmed: " + describe(failure));
        }
    }
}
