package dev.bloomguard.spring.internal.source;

import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.internal.source.MissingRowsException;
import dev.bloomguard.internal.source.Presence;
import dev.bloomguard.internal.source.SourceException;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection.Parameters;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection.Work;
import dev.bloomguard.spring.internal.dialect.Dialect;
import dev.bloomguard.spring.internal.dialect.Dialect.Role;
import dev.bloomguard.spring.internal.dialect.OpenQuery;
import dev.bloomguard.spring.internal.source.format.Column;
import dev.bloomguard.spring.internal.source.format.ValueFormat;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The keys that a SQL query selects. Several columns make a composite key.
 *
 * <p>A failure of the database is thrown as a {@link SourceException}, whose message holds no key: an {@link
 * InvalidQueryException} if the SQL is wrong, and a {@link MissingRowsException} if the query is known to miss rows.
 */
public final class JdbcKeySource implements ConfirmingSource {

    private static final Log LOG = LogFactory.getLog(JdbcKeySource.class);

    private final SourceQuery query;
    private final FormatChoice choice;
    private final KeptConnection kept;
    private final String hintFromWrapper;

    // These are set before a source is handed out, and never changed.
    private DataSourceKind dataSourceKind;
    private Timing timing = Timing.DEFAULT;
    private boolean ignoringCase;
    private @Nullable KeyMapping mapping;
    private UnaryOperator<KeyFormat> stored = format -> format;
    private Supplier<@Nullable String> obstacle = () -> null;
    private Function<JdbcKeySource, @Nullable String> unseenWriter = same -> null;

    /** A count that no scan has been checked against yet. It spares the first scan a second count. */
    private final AtomicReference<@Nullable OptionalLong> recentCount = new AtomicReference<>();

    private volatile Supplier<@Nullable String> renamed = () -> null;
    private volatile @Nullable KeyLookup lookup;
    private volatile boolean lookedForRows;
    private volatile @Nullable String hintFromServer;

    public JdbcKeySource(String guardName, DataSource dataSource, String query, FormatChoice choice) {
        this.query = new SourceQuery(guardName, DataSourceKind.outsideTransactions(dataSource), query, false);
        this.choice = choice;
        this.kept = KeptConnection.of(this.query.dataSource());
        this.dataSourceKind = DataSourceKind.of(dataSource);
        this.hintFromWrapper =
                "its DataSource is a " + this.query.dataSource().getClass().getName() + ", which may choose"
                        + " a tenant or schema for each thread; naming one that sees every row in data-source ends this";
    }

    private JdbcKeySource copy(Consumer<JdbcKeySource> change) {
        JdbcKeySource copy = new JdbcKeySource(query.guardName(), query.dataSource(), query.sql(), choice);
        copy.dataSourceKind = dataSourceKind;
        copy.timing = timing;
        copy.ignoringCase = ignoringCase;
        copy.mapping = mapping;
        copy.stored = stored;
        copy.obstacle = obstacle;
        copy.unseenWriter = unseenWriter;
        copy.renamed = renamed;
        change.accept(copy);
        return copy;
    }

    /** The same source for lookups by {@code upper(column) = upper(?)}. It serves plain lookups too. */
    public JdbcKeySource ignoringCase() {
        return copy(it -> it.ignoringCase = true);
    }

    /** The same source, which confirms a key as the mapping binds it. The key format is not affected. */
    public JdbcKeySource mappedBy(KeyMapping mapping) {
        return copy(it -> it.mapping = mapping);
    }

    /** The same source, whose format first turns a key into what the columns hold, or into null if it cannot tell. */
    public JdbcKeySource storing(UnaryOperator<@Nullable Object> toStored) {
        return copy(it -> it.stored = format -> ValueFormat.converting(format, toStored));
    }

    /** The same source for a data source that the user named in {@code data-source}, as one that sees every row. */
    public JdbcKeySource onNamedDataSource() {
        return copy(it -> it.dataSourceKind = DataSourceKind.PLAIN);
    }

    /** The same source, which asks before each scan and confirmation why the query may not see every key. */
    public JdbcKeySource unless(Supplier<@Nullable String> obstacle) {
        return copy(it -> it.obstacle = obstacle);
    }

    /** The same source, which asks before each scan why its guard may not learn every key. */
    public JdbcKeySource checkedBy(Function<JdbcKeySource, @Nullable String> unseenWriter) {
        return copy(it -> it.unseenWriter = unseenWriter);
    }

    JdbcKeySource with(Timing timing) {
        return copy(it -> it.timing = timing);
    }

    /** Makes this very source refuse to answer once the application's statements have been sent to other tables. */
    public void yieldTo(Supplier<@Nullable String> whyRenamed) {
        renamed = whyRenamed;
    }

    /** Work on a connection in auto-commit mode. It must change no setting, and not close the connection. */
    public interface ConnectionWork<T> {
        T run(Connection connection) throws SQLException;
    }

    /** Lends a connection of this source's, for questions about the catalogue. It cannot hang, and goes back as it came. */
    public <T> T withConnection(ConnectionWork<T> work) {
        return onConnection(connection -> work.run(connection.plain()));
    }

    @Override
    public void forEach(Consumer<Object> sink) {
        refuseObstacle();
        OptionalLong recent = recentCount.getAndSet(null);
        OptionalLong count = recent != null ? recent : countNow();
        query.run(timing.longWait(), connection -> {
            List<Column> columns = query.columns(query.open(connection));
            Role role = query.checkServer(connection, columns);
            Scan scan = new Scan(query, timing.progressEvery(), sink);
            scan.run(connection, columns, count);
            noteHints(scan.rowsRead() > 0, connection.dialect(), role);
            return role;
        });
    }

    @Override
    public void forEachAsHint(Consumer<Object> sink) {
        refuseObstacle();
        // This shows a policy or a replica now, and not only at the first confirmation.
        KeyLookup probed =
                query.run(timing.longWait(), connection -> lookForAnyRow(connection, currentLookup(connection)));
        boolean inPages = Pool.of(query.dataSource()).mindsLongScans() && !probed.dialect.isSharded();
        Scan scan = new Scan(query, timing.progressEvery(), sink);
        for (boolean more = true; more; ) {
            more = query.run(timing.longWait(), it -> scan.runAsHint(it, probed.keyColumns.columns(), inPages));
        }
    }

    /** Probes the columns' types and comparison. It also prepares the confirmations, so that the first need not wait. */
    @Override
    public KeyFormat keyFormat() {
        return stored.apply(query.run(timing.shortWait(), connection -> {
            try {
                return probe(connection).keyColumns.keyFormat();
            } catch (SQLException | MissingRowsException failure) {
                // The format does not depend on the rest. The next confirmation tries again, and reports the cause.
                lookup = null;
                OpenQuery open = query.open(connection);
                return new KeyColumns(open, query.columns(open), choice, ignoringCase).keyFormat();
            }
        }));
    }

    @Override
    public @Nullable String findUnseenWriter() {
        // The hooks on writes need this check's findings in any case.
        String writer = unseenWriter.apply(this);
        return writer != null ? writer : whyUnchecked();
    }

    private @Nullable String whyUnchecked() {
        KeyLookup current = lookup;
        String refusal = current == null ? null : current.circumstances.refusal();
        return refusal == null ? null : "it cannot check that it sees every row, because " + refusal;
    }

    @Override
    public OptionalLong count() {
        OptionalLong count = countNow();
        recentCount.set(count);
        return count;
    }

    @Override
    public Presence[] lookFor(List<Object> keys) {
        refuseObstacle();
        try (Confirming session =
                new Confirming(new KeptConnection.Use(query.borrow(knownDialect(), timing.confirmWait()), null))) {
            return session.lookFor(keys);
        }
    }

    /** Looks for a key on a caller's connection to this source's database, and so sees that transaction's rows too. */
    public Presence lookForOn(Connection callers, Object key) {
        KeyLookup current = lookup;
        try {
            return current == null || dataSourceKind == DataSourceKind.ROUTER || whyBlind() != null
                    ? Presence.UNSURE
                    : current.lookForOn(callers, key);
        } catch (SQLException | SourceException failure) {
            return Presence.UNSURE;
        }
    }

    @Override
    public Session connect(boolean moreMayFollow) throws InterruptedException {
        refuseObstacle();
        try {
            return new Confirming(kept.use(moreMayFollow, knownDialect(), timing.confirmWait()));
        } catch (SQLException failure) {
            throw query.noConnection(failure);
        }
    }

    private @Nullable Dialect knownDialect() {
        KeyLookup known = lookup;
        return known == null ? null : known.dialect;
    }

    /** Confirms keys on one connection. It borrows no other, not even to probe, because its callers may hold the rest. */
    private final class Confirming implements Session {
        private final KeptConnection.Use use;

        Confirming(KeptConnection.Use use) {
            this.use = use;
        }

        @Override
        public Presence[] lookFor(List<Object> keys) {
            try {
                // The last statement on a kept connection may have been a read of the key log.
                use.connection.readUncommitted(false);
                KeyLookup current = currentLookup(use.connection);
                if (!lookedForRows) {
                    lookForAnyRow(use.connection, current);
                }
                return query.run(use.connection, timing.confirmWait(), same -> current.lookFor(same, keys));
            } catch (SQLException failure) {
                use.failed(true);
                throw new SourceException(query.describe(failure), null);
            } catch (RuntimeException failure) {
                use.failed(failure instanceof MissingRowsException);
                throw failure;
            }
        }

        @Override
        public void close() {
            use.close();
        }
    }

    private KeyLookup currentLookup(BorrowedConnection borrowed) {
        KeyLookup current = lookup;
        // If the pool's connections differ from each other, any probe is soon out of date. Their keys pass meanwhile.
        return current == null || current.isOutOfDate()
                ? query.run(borrowed, timing.shortWait(), this::probe)
                : current;
    }

    private KeyLookup probe(BorrowedConnection connection) throws SQLException {
        KeyLookup probed = new KeyLookup(query, connection, choice, ignoringCase, mapping, timing);
        lookup = probed;
        return probed;
    }

    @Override
    public @Nullable String whyNoConnectionInHand() {
        // A router's confirmations fail before they borrow anything, and that failure names the remedy.
        return dataSourceKind == DataSourceKind.ROUTER ? null : kept.whyNoneInHand();
    }

    @Override
    public int poolSize() {
        return kept.poolSize();
    }

    @Override
    public void disconnect() {
        kept.giveBack();
    }

    @Override
    public boolean canLookFor(Object key) {
        KeyLookup current = lookup;
        return current == null || current.canLookFor(key);
    }

    @Override
    public @Nullable String whyItCannotConfirm() {
        KeyLookup current = lookup;
        String why = renamed.get();
        return why != null || current == null ? why : current.whyImpossible;
    }

    @Override
    public @Nullable String hint() {
        String hint = hintFromServer;
        return hint != null || dataSourceKind != DataSourceKind.UNKNOWN ? hint : hintFromWrapper;
    }

    @Override
    public String scanQuery() {
        return query.sql();
    }

    private OptionalLong countNow() {
        try {
            return OptionalLong.of(query.run(timing.shortWait(), connection -> Scan.count(query.open(connection))));
        } catch (SourceException failure) {
            // The scan counts afterwards instead, and reports whatever is really wrong.
            LOG.debug("Guard '" + query.guardName() + "' cannot count its keys: " + failure.getMessage());
            return OptionalLong.empty();
        }
    }

    /** Only reading a row shows that the query sees none at all, or that a policy applies inside a function. */
    private KeyLookup lookForAnyRow(BorrowedConnection borrowed, KeyLookup probed) {
        String any = "select 1 from " + query.open(borrowed).asTable();
        Work<Boolean> findsOne = transaction -> transaction.read(1, any, Parameters.NONE, ResultSet::next);
        boolean found = true;
        try {
            found = query.run(
                    borrowed, timing.confirmWait(), it -> query.withNoRowHidden(it, Parameters.NONE, findsOne));
        } catch (MissingRowsException known) {
            throw known;
        } catch (SourceException failure) {
            // A query that is slow to give its first row may still be quick to look for a key.
            LOG.debug("Guard '" + query.guardName() + "' cannot tell whether it sees rows: " + failure.getMessage());
        }
        noteHints(found, probed.dialect, probed.circumstances.role);
        return probed;
    }

    private void noteHints(boolean anyRows, Dialect dialect, Role role) {
        lookedForRows = true;
        if (!anyRows && !dialect.isEmbedded()) {
            hintFromServer =
                    "its query gives no rows, which it would also do if it saw another tenant's or schema's table";
        } else if (role == Role.UNCLEAR) {
            hintFromServer = "its server is set up to replicate from another, and so may lack that one's newest rows";
        } else {
            hintFromServer = whyUnchecked();
        }
    }

    String guardName() {
        return query.guardName();
    }

    DataSource dataSource() {
        return query.dataSource();
    }

    /** Whether the guard's threads may get another database than the application's. */
    public boolean isRouted() {
        return dataSourceKind == DataSourceKind.ROUTER;
    }

    List<Column> columns(BorrowedConnection connection) throws SQLException {
        return query.columns(query.open(connection));
    }

    <T> T onConnection(Work<T> work) {
        return query.run(timing.shortWait(), work);
    }

    /** Why the query may not see every key, or null. It does no I/O. */
    @Nullable
    String whyBlind() {
        String why = renamed.get();
        return why != null ? why : obstacle.get();
    }

    private void refuseObstacle() {
        String why = whyBlind();
        if (why != null) {
            throw new MissingRowsException(why);
        }
        if (dataSourceKind == DataSourceKind.ROUTER) {
            throw query.missesRows(
                    "has a DataSource that routes each thread to one of several databases, and the guard's threads would"
                            + " see only the default one",
                    "that sees every row, which may be the router itself");
        }
    }
}
