package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.spring.internal.collation.Column;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * What a confirmation relies on, as one SQL expression: that the server is the primary, and that the schema, the
 * collations, the row-level policies and the isolation level are those which the probe saw. Each statement selects it
 * along with the keys, so checking it takes no round trip and leaves no gap.
 *
 * @param expression gives {@link #REPLICA} on a replica, and is empty if this kind of server has no such expression
 * @param expected what it gave during the probe
 * @param readsUncommitted whether the pool's isolation level would let a statement miss a row that is being updated
 */
record Circumstances(String expression, String expected, boolean readsUncommitted) {

    static final String REPLICA = "replica";

    private static final String READS_UNCOMMITTED = "READ-UNCOMMITTED";

    /** Reads the present circumstances. It throws if a row-level policy applies to the query. */
    static Circumstances probe(BorrowedConnection connection, SourceQuery source) throws SQLException {
        if (connection.server().sharded()) {
            ShardingSphere.refuseRewrittenKeys(connection, source);
            return new Circumstances("", "", false);
        }
        OpenQuery query = new OpenQuery(connection, source.textFor(connection.server()));
        List<Column> columns = source.columns(connection, null);
        List<String> facts =
                switch (connection.dialect()) {
                    case POSTGRESQL -> onPostgres(query, columns, RowSecurity.tablesWithoutPolicy(connection, source));
                    case MYSQL -> onMysql(query, columns);
                    case H2, OTHER -> List.of();
                };
        if (facts.isEmpty()) {
            return new Circumstances("", "", connection.isolation() == Connection.TRANSACTION_READ_UNCOMMITTED);
        }
        String all = "concat_ws(',', 'primary', " + String.join(", ", facts) + ")";
        String replica = Replicas.condition(connection);
        // Behind a proxy, the probe may run on a replica and the confirmations on the primary.
        String expected = connection.text("select " + all);
        return new Circumstances(
                replica.isEmpty() ? all : "case when " + replica + " then '" + REPLICA + "' else " + all + " end",
                expected,
                expected.contains(READS_UNCOMMITTED));
    }

    private static List<String> onPostgres(OpenQuery query, List<Column> columns, List<String> tables) {
        List<String> facts = new ArrayList<>(List.of("current_schema()"));
        tables.forEach(table -> facts.add("row_security_active(" + Long.parseLong(table) + "::oid)"));
        for (Column column : columns) {
            if (column.isPostgresText()) {
                String name = "k." + query.connection().server().quoted(column.label());
                // The outer join gives one row with a null that has the column's type and collation.
                facts.add("(select concat(pg_typeof(" + name + "), pg_collation_for(" + name + ")) from (select) one"
                        + " left join " + query.sql().asTable() + " on false)");
            }
        }
        return facts;
    }

    private static List<String> onMysql(OpenQuery query, List<Column> columns) throws SQLException {
        List<String> facts = new ArrayList<>(List.of("database()"));
        Replicas.mysqlVariables(query.connection(), "transaction_isolation", "tx_isolation").stream()
                .limit(1)
                .forEach(name -> facts.add("if(@@" + name + " = '" + READS_UNCOMMITTED + "', @@" + name + ", '')"));
        columns.stream()
                .filter(Column::isText)
                .forEach(column -> facts.add("collation((" + query.noRowsOf(column) + "))"));
        return facts;
    }
}
