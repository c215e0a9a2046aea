package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.spring.internal.collation.Dialect;
import java.sql.SQLException;

/** Every node of a Galera cluster takes writes, and applies those of the others a moment after they have committed. */
final class Galera {

    /** The bit of {@code wsrep_sync_wait} for a select and for the start of a transaction. */
    private static final long BEFORE_READS = 1;

    private Galera() {}

    static boolean isNode(BorrowedConnection connection) throws SQLException {
        return connection.dialect() == Dialect.MYSQL
                && connection.select(
                        "show variables where variable_name = 'wsrep_on'",
                        rows -> rows.next() && "ON".equals(rows.getString(2)));
    }

    /** Makes the node catch up with the cluster before each read, until the connection goes back. */
    static void readCurrentRows(BorrowedConnection connection) throws SQLException {
        long before = Long.parseLong(connection.text("select @@wsrep_sync_wait"));
        if ((before & BEFORE_READS) == 0) {
            connection.execute("set wsrep_sync_wait = " + (before | BEFORE_READS));
            connection.onClose(() -> connection.execute("set wsrep_sync_wait = " + before));
        }
    }
}
