package dev.bloomguard.spring.internal.source;

import dev.bloomguard.internal.confirm.Confirmer.Asker;
import dev.bloomguard.internal.source.KeyLog;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection;
import dev.bloomguard.spring.internal.dialect.LogDialect;
import dev.bloomguard.spring.internal.dialect.LoggedTable;
import dev.bloomguard.spring.internal.source.format.Column;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One guard's part in the key log. The {@link LogReader} tells it when its triggers are sound, which begins a generation, and
 * when they are not or have changed, which ends it. The guard trusts a filter only if it was scanned in the present generation.
 */
public final class LogFollower implements KeyLog {
    private static final Log LOG = LogFactory.getLog(LogFollower.class);
    private static final long NONE = -1;

    /**
     * A guard's settings for the log.
     *
     * @param isExpected whether it is a fault if the guard has no log, as under {@code sharing: log}
     * @param lag how long after its commit a row may still be rejected
     * @param lastCommit when a transaction of this instance last committed, by {@code System.nanoTime}
     */
    public record Options(
            boolean isExpected, boolean installs, Duration lag, Duration overlap, LongSupplier lastCommit) {}

    /** @param state of the log and the table. When that changes, the generation ends. */
    private record Generation(long number, String state, LogDialect log, LoggedTable table, List<Column> columns) {}

    final JdbcKeySource source;
    private final LogReader reader;
    private final Options options;
    private final long lag;
    private final AtomicBoolean wantsInstall;

    private volatile Consumer<Object> keys = key -> {};
    private volatile Runnable rescan = () -> {};
    private volatile @Nullable Generation generation;
    private volatile String whyStopped = "it has not looked for the key log yet";
    private volatile boolean logExists;
    private volatile boolean isMissed;

    /** The generation of the latest scan. Before a scan has begun in it, keys need not be taken. */
    private volatile long scanned = NONE;

    private volatile boolean scansBegan;

    // Only the reader's upkeep uses this.
    private long generations;

    LogFollower(JdbcKeySource source, LogReader reader, Options options) {
        this.source = source;
        this.reader = reader;
        this.options = options;
        this.lag = options.lag.toNanos();
        this.wantsInstall = new AtomicBoolean(options.installs);
    }

    // What the reader tells and asks.

    boolean takeInstallRequest() {
        return scansBegan && wantsInstall.getAndSet(false);
    }

    boolean awaitsLog() {
        return scansBegan && options.isExpected;
    }

    Duration overlap() {
        return options.overlap;
    }

    /** The reader has inspected the table, and has its place. */
    void inspected(
            BorrowedConnection connection, LogDialect log, LoggedTable table, String state, @Nullable String whyUnsound)
            throws SQLException {
        Generation last = generation;
        if (last != null && last.state.equals(state) && whyUnsound == null) {
            return;
        }
        List<Column> columns;
        try {
            columns = source.columns(connection);
        } catch (InvalidQueryException gone) {
            stop("its table or a column of its key is missing", true);
            return;
        }
        String unfit = LogScripts.whyUnfit(columns);
        String why = unfit != null ? unfit : whyUnsound;
        if (why != null) {
            stop(why, true);
            return;
        }
        generation = new Generation(++generations, state, log, table, columns);
        if (isMissed || last != null) {
            LOG.info("Guard '" + source.guardName() + "' "
                    + (last == null
                            ? "has found the key log sound"
                            : "has seen its table, the key log or the server change")
                    + ", and uses the log after a scan");
        }
        isMissed = false;
        rescan.run();
    }

    /** @param logExists whether the database has a key log. Under {@code auto} it is no fault to remove that. */
    void stop(String why, boolean logExists) {
        boolean wasInUse = generation != null;
        generation = null;
        whyStopped = why;
        this.logExists = logExists;
        if (wasInUse && !logExists && !options.isExpected) {
            LOG.info("Guard '" + source.guardName()
                    + "' confirms absent keys with the database, because the key log has been removed");
        } else if (wasInUse || (options.isExpected && !isMissed)) {
            LOG.warn("Guard '" + source.guardName() + "' confirms absent keys with the database, because " + why);
        }
        isMissed = options.isExpected || (logExists && generations > 0);
    }

    /** Takes a row of the log. */
    void take(@Nullable String @Nullable [] parts) {
        Generation current = generation;
        if (current != null && current.number == scanned && (parts == null || !learn(current, parts))) {
            stop(
                    "a row was written while the key log's trigger could not read its key, as after a migration of that column",
                    true);
            reader.inspectSoon();
        }
    }

    /** Returns false if the parts do not fit the columns. */
    private boolean learn(Generation current, @Nullable String[] parts) {
        List<Object> key = new ArrayList<>(parts.length);
        try {
            for (Column column : current.columns) {
                String part = parts[key.size()];
                if (part == null) {
                    return true;
                }
                key.add(column.parse(current.log.textOf(part, column)));
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException retyped) {
            return false;
        }
        keys.accept(key.size() == 1 ? key.get(0) : key);
        return true;
    }

    // What the guard asks.

    @Override
    public void follow(Consumer<Object> keys, Runnable rescan) {
        this.keys = keys;
        this.rescan = rescan;
        reader.add(this);
    }

    @Override
    public boolean isInUse() {
        return generation != null;
    }

    @Override
    public void prepareScan() {
        reader.beginScans();
        scanned = number();
    }

    /** Called for every guard of the database when the first begins to scan. Migrations have run by then. */
    void allowInstall() {
        scansBegan = true;
    }

    private long number() {
        Generation current = generation;
        return current == null ? NONE : current.number;
    }

    @Override
    public boolean isReadyForScan(long waited) {
        return true;
    }

    @Override
    public long beginScan() {
        if (scanned != number() && isInUse()) {
            rescan.run();
        }
        return scanned;
    }

    @Override
    public void replay() {
        Generation current = generation;
        if (current != null) {
            // A migration waits for open transactions, so parts that no longer fit are those of committed rows.
            source.onConnection(connection -> {
                current.log.replay(connection, current.table, (table, parts) -> {
                    var unused = parts != null && learn(current, parts);
                });
                return true;
            });
        }
    }

    @Override
    public boolean vouches(long ofFilter, boolean mayWait) {
        if (mayWait) {
            return mayVouch(ofFilter) && read(ofFilter, Asker.GUARD).join();
        }
        if (lag == 0) {
            return false;
        }
        long now = System.nanoTime();
        long since = reader.completeSince();
        if (!reader.isReady(now) || !isCurrent(ofFilter)) {
            return false;
        }
        if (now - since > lag / 2) {
            reader.readAhead();
        }
        return now - since < lag && since - options.lastCommit.getAsLong() > 0;
    }

    private boolean isCurrent(long ofFilter) {
        return ofFilter != NONE && ofFilter == number() && source.whyBlind() == null;
    }

    @Override
    public boolean mayVouch(long ofFilter) {
        return scansBegan && reader.isReady(System.nanoTime()) && isCurrent(ofFilter);
    }

    @Override
    public CompletableFuture<Boolean> read(long ofFilter, boolean holdsConnection) {
        return read(ofFilter, holdsConnection ? Asker.CALLER_WITH_CONNECTION : Asker.CALLER);
    }

    private CompletableFuture<Boolean> read(long ofFilter, Asker asker) {
        return reader.read(asker).thenApply(complete -> complete && isCurrent(ofFilter));
    }

    @Override
    public @Nullable String doubt(long ofFilter) {
        if (!isInUse()) {
            return isMissed || options.isExpected ? whyNotInUse() : null;
        }
        String trouble = reader.trouble();
        return trouble != null || ofFilter == number() ? trouble : "the key log can vouch only after the next scan";
    }

    @Override
    public @Nullable String whyNotInUse() {
        String failure = reader.failure();
        return !logExists && !options.isExpected ? null : failure != null ? failure : whyStopped;
    }

    @Override
    public long reads() {
        return reader.reads.sum();
    }

    @Override
    public Duration behind() {
        return Duration.ofNanos(System.nanoTime() - reader.completeSince());
    }

    @Override
    public void close() {
        generation = null;
        reader.remove(this);
    }
}
