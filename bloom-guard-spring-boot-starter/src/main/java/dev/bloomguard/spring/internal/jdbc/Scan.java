package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.internal.source.MissingRowsException;
import dev.bloomguard.internal.source.SourceException;
import dev.bloomguard.spring.internal.collation.Column;
import dev.bloomguard.spring.internal.collation.Dialect;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** One reading of all the keys of a query. It throws unless it has read them all. */
final class Scan {

    private static final Log LOG = LogFactory.getLog(JdbcKeySource.class);
    private static final int ROWS_BETWEEN_CLOCK_READS = 1024;

    private final SourceQuery query;
    private final Duration progressEvery;
    private final Consumer<Object> sink;
    private final long start = System.nanoTime();
    private long lastReport = start;
    private long rowsRead;

    Scan(SourceQuery query, Duration progressEvery, Consumer<Object> sink) {
        this.query = query;
        this.progressEvery = progressEvery;
        this.sink = sink;
    }

    static long count(BorrowedConnection connection, SourceQuery query) throws SQLException {
        return connection.select(
                "select count(*) from " + query.textFor(connection.server()).asTable(),
                rows -> rows.next() ? rows.getLong(1) : 0);
    }

    /**
     * Scans, and returns the number of rows.
     *
     * @param countBefore how many rows there were a moment ago, if they could be counted
     */
    long run(BorrowedConnection connection, OptionalLong countBefore) throws SQLException {
        // Asking for the columns also refuses anything but a select, which some drivers would run.
        List<Column> columns = query.columns(connection, null);
        DateShift shift = DateShift.probe(connection, columns);
        Server server = connection.server();
        SqlText text = query.textFor(server);
        if (server.sharded()) {
            ShardingSphere.refuseRewrittenKeys(connection, query);
        }
        return ScanConnection.run(connection, query, scan -> {
            if (!scan.hasSnapshot()) {
                throw noSnapshot(server);
            }
            scan.stream(
                    server.sharded() ? ShardingSphere.allRows(server, text, columns) : text.statement(),
                    rows -> read(rows, new KeyReader(Column.allOf(rows, connection.dialect()), shift)));
            if (countBefore.isEmpty() || rowsRead < countBefore.getAsLong()) {
                refuseIfCutShort(connection);
            }
            return rowsRead;
        });
    }

    private long read(ResultSet rows, KeyReader keys) throws SQLException {
        long before = rowsRead;
        while (rows.next()) {
            keys.readInto(rows, sink);
            if (++rowsRead % ROWS_BETWEEN_CLOCK_READS == 0
                    && System.nanoTime() - lastReport >= progressEvery.toNanos()) {
                lastReport = System.nanoTime();
                LOG.info("Guard '" + query.guardName() + "' has scanned " + rowsRead + " rows in "
                        + Duration.ofNanos(lastReport - start).toSeconds() + " s");
            }
        }
        return rowsRead - before;
    }

    /** The first count may have failed, or rows may have been deleted since. So one in the scan's own snapshot decides. */
    private void refuseIfCutShort(BorrowedConnection connection) throws SQLException {
        long count = count(connection, query);
        // Other servers take a snapshot for each statement, so that a busy table may have grown a little.
        long slack = connection.dialect() == Dialect.OTHER ? count / 100 : 0;
        if (rowsRead < count - slack) {
            throw new MissingRowsException("The scan of guard '" + query.guardName() + "' got " + rowsRead + " of "
                    + count
                    + " rows, so a driver, proxy or server setting limits the size of a result. Lift the limit. Or: "
                    + query.nameAnother("that has none"));
        }
    }

    private SourceException noSnapshot(Server server) {
        return new SourceException(
                "Guard '" + query.guardName() + "' cannot trust a scan on " + server.product()
                        + ": without a snapshot, it"
                        + " may miss a row that is updated meanwhile. On SQL Server, switch READ_COMMITTED_SNAPSHOT or"
                        + " ALLOW_SNAPSHOT_ISOLATION on. Or set sharing: database and warm-up: none, which needs no scan.",
                null);
    }
}
