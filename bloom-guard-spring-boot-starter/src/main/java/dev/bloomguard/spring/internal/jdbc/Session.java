package dev.bloomguard.spring.internal.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * A borrowed connection that streams its results and cannot hang. It goes back with the settings it came with. It is
 * never marked read-only, which some data sources take as leave to use a replica.
 */
final class Session implements AutoCloseable {

    private static final int FETCH_SIZE = 10_000;

    interface Rows<T> {
        T read(ResultSet rows) throws SQLException;
    }

    private interface Undo {
        void run() throws SQLException;
    }

    private final Connection connection;
    private final Duration patience;
    private final Deque<Undo> undo = new ArrayDeque<>();
    private Dialect dialect = Dialect.OTHER;
    private int fetchSize = FETCH_SIZE;

    private Session(Connection connection, Duration patience) {
        this.connection = connection;
        this.patience = patience;
        undo.push(connection::close);
    }

    static Session open(DataSource dataSource, Duration patience) throws SQLException {
        Session session = new Session(dataSource.getConnection(), patience);
        try {
            session.limitSilence();
            session.startStreaming();
            return session;
        } catch (SQLException | RuntimeException failure) {
            try (session) {
                throw failure;
            }
        }
    }

    Dialect dialect() {
        return dialect;
    }

    DatabaseMetaData database() throws SQLException {
        return connection.getMetaData();
    }

    String quoted(String name) throws SQLException {
        String quote = database().getIdentifierQuoteString();
        return quote + name.replace(quote, quote + quote) + quote;
    }

    /** Runs a query for as long as rows keep coming. */
    <T> T scan(String sql, Rows<T> reader) throws SQLException {
        return run(sql, 0, reader);
    }

    /** Runs a query that the server cancels when the session's patience is used up. */
    <T> T select(String sql, Rows<T> reader, Object... parameters) throws SQLException {
        return run(sql, (int) patience.toSeconds(), reader, parameters);
    }

    /** The first value that a query gives; empty for null or no row. */
    String text(String sql) throws SQLException {
        return select(sql, rows -> rows.next() ? Objects.toString(rows.getString(1), "") : "");
    }

    /** Whether a query gives a row. */
    boolean finds(String sql) throws SQLException {
        return select(sql, ResultSet::next);
    }

    @Override
    public void close() throws SQLException {
        if (!undo.isEmpty()) {
            Undo step = undo.pop();
            // The remaining steps run even if this one fails.
            try (Session rest = this) {
                step.run();
            }
        }
    }

    private <T> T run(String sql, int seconds, Rows<T> reader, Object... parameters) throws SQLException {
        try (Statement statement =
                parameters.length == 0 ? connection.createStatement() : connection.prepareStatement(sql)) {
            statement.setFetchSize(fetchSize);
            statement.setQueryTimeout(seconds);
            for (int i = 0; i < parameters.length; i++) {
                ((PreparedStatement) statement).setObject(i + 1, parameters[i]);
            }
            try (ResultSet rows = parameters.length == 0
                    ? statement.executeQuery(sql)
                    : ((PreparedStatement) statement).executeQuery()) {
                return reader.read(rows);
            }
        }
    }

    private void limitSilence() throws SQLException {
        try {
            int before = connection.getNetworkTimeout();
            // Later than the query time-out, which leaves the connection usable.
            connection.setNetworkTimeout(
                    Runnable::run, (int) patience.plus(patience.dividedBy(2)).toMillis());
            undo.push(() -> connection.setNetworkTimeout(Runnable::run, before));
        } catch (SQLFeatureNotSupportedException noNetwork) {
            // Embedded drivers have no socket to wait on.
        }
    }

    private void startStreaming() throws SQLException {
        dialect = Dialect.of(database());
        if (dialect == Dialect.MYSQL && !database().getDriverName().contains("MariaDB")) {
            fetchSize = Integer.MIN_VALUE;
        }
        if (dialect == Dialect.H2) {
            // H2 keeps a statement's time-out for the whole session.
            String timeout =
                    "select setting_value from information_schema.settings where setting_name = 'QUERY_TIMEOUT'";
            try (Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery(timeout)) {
                int millis = rows.next() ? rows.getInt(1) : 0;
                undo.push(() -> execute("set query_timeout " + millis));
            }
            execute("set lazy_query_execution true");
            undo.push(() -> execute("set lazy_query_execution false"));
        }
        // PostgreSQL streams only inside a transaction.
        if (connection.getAutoCommit()) {
            connection.setAutoCommit(false);
            undo.push(() -> connection.setAutoCommit(true));
        }
        undo.push(connection::rollback);
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
