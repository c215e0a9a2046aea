package dev.bloomguard.spring.internal.dialect;

import java.sql.Connection;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A connection from the application's pool. No statement on it can hang, and it goes back with the settings that it came
 * with. It is never marked read-only, which some data sources take as leave to use a replica.
 *
 * <p>It starts in auto-commit mode, so each statement has a fresh snapshot. A pool that has auto-commit off may hand
 * out a connection in the transaction that set its schema or ran its init SQL. Switching auto-commit on commits that
 * transaction, where a rollback would undo the pool's set-up for the application too.
 */
public final class BorrowedConnection implements AutoCloseable {

    /** Two time zones may differ in summer only, or have differed in the past. */
    private static final List<LocalDate> SAMPLE_DATES = List.of(
            LocalDate.of(1975, 1, 15), LocalDate.of(1995, 7, 15), LocalDate.of(2025, 1, 15), LocalDate.of(2025, 7, 15));

    /** Puts back one setting. */
    interface Undo extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }

    /** Something to find out on a connection. */
    public interface Work<T> {
        T run(BorrowedConnection connection) throws SQLException;
    }

    /** Something to do to a connection. */
    public interface Step {
        void run(BorrowedConnection connection) throws SQLException;
    }

    /** Sets the parameters of a statement. */
    public interface Parameters {
        Parameters NONE = statement -> {};

        void setOn(PreparedStatement statement) throws SQLException;

        static Parameters of(List<String> texts) {
            return statement -> {
                for (int i = 0; i < texts.size(); i++) {
                    statement.setString(i + 1, texts.get(i));
                }
            };
        }
    }

    /** Turns the result of a statement into a value. */
    public interface RowReader<T> {
        T read(ResultSet rows) throws SQLException;
    }

    private final Connection connection;
    private final Dialect dialect;
    private final Duration patience;
    private final Deque<Undo> undo = new ArrayDeque<>();
    private @Nullable BorrowedConnection uncommitted;

    private BorrowedConnection(Connection connection, Dialect dialect, Duration patience) {
        this.connection = connection;
        this.dialect = dialect;
        this.patience = patience;
    }

    /**
     * Borrows a connection.
     *
     * @param known the data source's dialect, if an earlier connection has shown it
     * @param patience how long a statement may take
     */
    public static BorrowedConnection from(DataSource dataSource, @Nullable Dialect known, Duration patience)
            throws SQLException {
        Connection connection = dataSource.getConnection();
        Undo held = connection::close;
        try {
            var borrowed = new BorrowedConnection(
                    connection, known == null ? Dialect.of(connection.getMetaData()) : known, patience);
            borrowed.onClose(held);
            held = borrowed::close;
            borrowed.limitSilence();
            if (borrowed.dialect.isSharded()) {
                ShardingSphere.routeToPrimary(borrowed);
            }
            if (!connection.getAutoCommit()) {
                connection.setAutoCommit(true);
                borrowed.onClose(() -> connection.setAutoCommit(false));
            }
            return borrowed;
        } catch (SQLException | RuntimeException failure) {
            try (Undo ignored = held) {
                throw failure;
            }
        }
    }

    /** An application's connection, in whatever transaction it is. No time-out is set, since it could end that transaction. */
    public static BorrowedConnection ofCaller(Connection connection, Dialect dialect) {
        return new BorrowedConnection(connection, dialect, Duration.ZERO);
    }

    /** Does work that has a patience of its own, and then puts back the settings that it has changed. */
    public <T> T lend(Duration ownPatience, Work<T> work) throws SQLException {
        try (BorrowedConnection scope = new BorrowedConnection(connection, dialect, ownPatience)) {
            if (!ownPatience.equals(patience)) {
                scope.limitSilence();
            }
            return work.run(scope);
        }
    }

    /** Does work in a transaction, and rolls that back at once. */
    public <T> T inTransaction(Work<T> work) throws SQLException {
        return lend(patience, scope -> {
            connection.setAutoCommit(false);
            scope.onClose(() -> connection.setAutoCommit(true));
            scope.onClose(connection::rollback);
            dialect.startTransaction(scope);
            return work.run(scope);
        });
    }

    /** The connection itself, for work that changes none of its settings. */
    public Connection plain() {
        return connection;
    }

    public Dialect dialect() {
        return dialect;
    }

    /** The steps run in the reverse of the order in which they were given. */
    void onClose(Undo step) {
        undo.push(step);
    }

    public boolean isValid() {
        try {
            return connection.isValid(1);
        } catch (SQLException broken) {
            return false;
        }
    }

    public void useIsolation(int level) throws SQLException {
        // A pool that notices the change resets the level to its own default, and so forgets what its init SQL set.
        Connection driver = connection.unwrap(Connection.class);
        int before = driver.getTransactionIsolation();
        if (before != level) {
            driver.setTransactionIsolation(level);
            onClose(() -> driver.setTransactionIsolation(before));
        }
    }

    /**
     * Switches between uncommitted rows and the level that the connection came with. A flood's statements mostly want the same,
     * so the level stays until the next switch, or until the connection goes back.
     */
    public void readUncommitted(boolean wanted) throws SQLException {
        if (wanted && uncommitted == null) {
            uncommitted = new BorrowedConnection(connection, dialect, patience);
            onClose(() -> readUncommitted(false));
            uncommitted.useIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
        } else if (!wanted && uncommitted != null) {
            try (BorrowedConnection ended = uncommitted) {
                uncommitted = null;
            }
        }
    }

    /** Runs a statement that writes, and neither has parameters nor holds a key. Returns the number of its rows. */
    public int update(String sql) throws SQLException {
        return write(sql, statement -> statement.executeUpdate(sql));
    }

    /** The same for an insert of one row, whose generated id it returns. */
    long insert(String sql) throws SQLException {
        return write(sql, statement -> {
            statement.executeUpdate(sql, Statement.RETURN_GENERATED_KEYS);
            ResultSet id = statement.getGeneratedKeys();
            return id.next() ? id.getLong(1) : 0;
        });
    }

    private interface Write<T> {
        T run(Statement statement) throws SQLException;
    }

    private <T> T write(String sql, Write<T> write) throws SQLException {
        try (Statement statement = connection.createStatement();
                Undo ignored = dialect.limitTime(statement, (int) patience.toSeconds())) {
            statement.setEscapeProcessing(false);
            return write.run(statement);
        } catch (SQLException failure) {
            throw new SqlFailures.OfStatement(sql, false, failure);
        }
    }

    /** Runs a statement that gives no rows and holds no key. */
    void execute(String sql) throws SQLException {
        execute(sql, Parameters.NONE);
    }

    void execute(String sql, Parameters parameters) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            // MySQL's driver applies a row limit from its URL to the session, for any statement that has one.
            statement.setMaxRows(0);
            parameters.setOn(statement);
            statement.execute();
        } catch (SQLException failure) {
            throw new SqlFailures.OfStatement(sql, false, failure);
        }
    }

    /** Runs a select that neither sends nor reads a key, so that the message of its failure may be shown. */
    public <T> T select(String sql, RowReader<T> reader) throws SQLException {
        return select(sql, Parameters.NONE, reader);
    }

    public <T> T select(String sql, Parameters parameters, RowReader<T> reader) throws SQLException {
        return run(sql, 0, patience, false, parameters, reader);
    }

    /** Runs a select that sends or reads keys, for at most so many rows, where 0 stands for all. */
    public <T> T read(int maxRows, String sql, Parameters parameters, RowReader<T> reader) throws SQLException {
        return run(sql, maxRows, patience, true, parameters, reader);
    }

    /** The same for as long as its rows keep coming, where the others are cancelled when the patience is used up. */
    <T> T readWhileRowsCome(String sql, RowReader<T> reader) throws SQLException {
        return run(sql, 0, Duration.ZERO, true, Parameters.NONE, reader);
    }

    private <T> T run(
            String sql, int maxRows, Duration limit, boolean hasKeys, Parameters parameters, RowReader<T> reader)
            throws SQLException {
        // A firewall refuses a statement when it is prepared, and so before it has a key to quote.
        boolean prepared = false;
        try (PreparedStatement statement = connection.prepareStatement(dialect.toSend(sql, maxRows))) {
            prepared = true;
            dialect.limitRows(statement, maxRows, hasKeys);
            parameters.setOn(statement);
            try (Undo ignored = dialect.limitTime(statement, (int) limit.toSeconds());
                    ResultSet rows = statement.executeQuery()) {
                return reader.read(rows);
            }
        } catch (SQLException failure) {
            throw new SqlFailures.OfStatement(sql, hasKeys && prepared, failure);
        }
    }

    /** The first value of each row that a select gives, without the nulls. */
    public List<String> texts(String sql, String... values) throws SQLException {
        return select(sql, Parameters.of(List.of(values)), rows -> {
            List<String> texts = new ArrayList<>();
            while (rows.next()) {
                Optional.ofNullable(rows.getString(1)).ifPresent(texts::add);
            }
            return texts;
        });
    }

    /** The first value that a select gives, or an empty text if it gives none. */
    public String text(String sql) throws SQLException {
        return texts(sql).stream().findFirst().orElse("");
    }

    /** Sends a few dates to the server and back. */
    boolean echoesDates(String fromOneRow) throws SQLException {
        boolean same = true;
        for (LocalDate date : SAMPLE_DATES) {
            same &= select(
                    "select cast(? as date)" + fromOneRow,
                    statement -> statement.setDate(1, Date.valueOf(date)),
                    rows -> rows.next() && date.equals(rows.getObject(1, LocalDate.class)));
        }
        return same;
    }

    @Override
    public void close() throws SQLException {
        if (!undo.isEmpty()) {
            // The remaining steps run even if this one fails.
            try (BorrowedConnection rest = this) {
                undo.pop().close();
            }
        }
    }

    private void limitSilence() throws SQLException {
        try {
            if (dialect.hasNetworkTimeout()) {
                int before = connection.getNetworkTimeout();
                // This ends the connection, so it comes later than a statement's own time-out, which does not.
                connection.setNetworkTimeout(Runnable::run, (int) (patience.toMillis() * 3 / 2));
                onClose(() -> connection.setNetworkTimeout(Runnable::run, before));
            }
        } catch (SQLFeatureNotSupportedException unsupported) {
            // The statements' own time-outs have to do.
        }
    }
}
