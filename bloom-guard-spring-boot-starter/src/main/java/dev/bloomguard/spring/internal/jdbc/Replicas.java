package dev.bloomguard.spring.internal.jdbc;

import static java.util.stream.Collectors.joining;

import dev.bloomguard.internal.source.MissingRowsException;
import java.sql.SQLException;
import java.util.List;

/** Tells a replica, which may lack the newest rows, from the primary. A proxy may choose anew for each statement. */
final class Replicas {

    private Replicas() {}

    /** A SQL condition that is true on a replica, or an empty text if this kind of server gives no sign. */
    static String condition(BorrowedConnection connection) throws SQLException {
        return switch (connection.dialect()) {
            case POSTGRESQL -> "pg_is_in_recovery()";
            // Aurora's readers set only the second.
            case MYSQL ->
                mysqlVariables(connection, "read_only", "innodb_read_only").stream()
                        .map(name -> "concat(@@" + name + ") not in ('0', 'OFF')")
                        .collect(joining(" or "));
            case H2, OTHER -> "";
        };
    }

    /** Those of the variables that this server has. The many servers that speak MySQL's protocol differ in that. */
    static List<String> mysqlVariables(BorrowedConnection connection, String... names) throws SQLException {
        return connection.texts("show variables where variable_name in ('" + String.join("', '", names) + "')");
    }

    /** Throws if the connection's transaction runs on a replica. */
    static void refuse(BorrowedConnection connection, SourceQuery query) throws SQLException {
        String replica = condition(connection);
        if (!replica.isEmpty()
                && !connection
                        .text("select case when " + replica + " then 'y' end")
                        .isEmpty()) {
            throw refusal(query);
        }
    }

    static MissingRowsException refusal(SourceQuery query) {
        return new MissingRowsException("The " + query.setting() + " of guard '" + query.guardName()
                + "' reached a replica or a read-only server, which may lack the newest rows. "
                + query.nameAnother("that connects straight to the primary"));
    }
}
