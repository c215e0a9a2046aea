package dev.bloomguard.spring.internal.dialect;

import dev.bloomguard.spring.internal.dialect.BorrowedConnection.Parameters;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection.RowReader;
import dev.bloomguard.spring.internal.source.format.Column;
import dev.bloomguard.spring.internal.source.format.Column.Kind;
import dev.bloomguard.spring.internal.source.format.Comparison;
import dev.bloomguard.spring.internal.source.format.Fold;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL. It leaves nothing set on a session, not even an isolation level, since a pooler such as PgBouncer may give
 * the session to somebody else after each transaction.
 */
final class PostgresqlDialect extends Dialect {

    static final String FROM_ONE_ROW = " from (values (1)) one (n)";

    /** Java's names for the server's encodings. */
    private static final Map<String, String> ENCODINGS = Map.of(
            "UTF8", "UTF-8",
            "SQL_ASCII", "UTF-8",
            "LATIN1", "ISO-8859-1",
            "LATIN2", "ISO-8859-2",
            "LATIN9", "ISO-8859-15",
            "WIN1251", "windows-1251",
            "WIN1252", "windows-1252");

    private static final CatalogSql CATALOG = new CatalogSql(
            List.of(
                    """
                    select 'trigger', t.tgname, c.relname, case when l.lanname = 'plpgsql' then p.prosrc end
                    from pg_trigger t join pg_class c on c.oid = t.tgrelid join pg_proc p on p.oid = t.tgfoid
                    join pg_language l on l.oid = p.prolang where not t.tgisinternal and t.tgenabled <> 'D'""",
                    """
                    select 'rule', r.rulename, c.relname, pg_get_ruledef(r.oid)
                    from pg_rewrite r join pg_class c on c.oid = r.ev_class join pg_namespace n on n.oid = c.relnamespace
                    where r.ev_type <> '1' and r.ev_enabled <> 'D' and n.nspname <> 'pg_catalog'""",
                    // Those of the server and its extensions know no table of the application's. One that is written
                    // with "begin atomic" has no source text.
                    """
                    select 'routine', p.proname, '', case when l.lanname not in ('sql', 'plpgsql') then ''
                    when p.prosrc = '' then pg_get_functiondef(p.oid) else p.prosrc end
                    from pg_proc p join pg_language l on l.oid = p.prolang join pg_type y on y.oid = p.prorettype
                    join pg_namespace n on n.oid = p.pronamespace left join pg_depend d on d.objid = p.oid and d.deptype = 'e'
                    where d.objid is null and l.lanname <> 'internal' and y.typname <> 'trigger'
                    and n.nspname not in ('pg_catalog', 'information_schema')""",
                    // Asking for the text of a view would wait for any lock on its tables.
                    """
                    select distinct 'view', v.relname, '', t.relname
                    from pg_rewrite r join pg_class v on v.oid = r.ev_class join pg_namespace n on n.oid = v.relnamespace
                    join pg_depend d on d.objid = r.oid join pg_class t on t.oid = d.refobjid
                    where v.relkind = 'v' and n.nspname not in ('pg_catalog', 'information_schema')""",
                    // A partition leads to its parent, and the parent to it.
                    """
                    select 'view', v.relname, '', t.relname
                    from pg_inherits i join pg_class v on v.oid in (i.inhrelid, i.inhparent)
                    join pg_class t on t.oid in (i.inhrelid, i.inhparent) where v.relkind in ('r', 'p', 'f')"""),
            null,
            null);

    PostgresqlDialect(DatabaseMetaData database) throws SQLException {
        super(database);
    }

    @Override
    public CatalogSql catalog() {
        return CATALOG;
    }

    @Override
    public @Nullable LogDialect keyLog() {
        return isSharded() ? null : new PostgresqlLog(this);
    }

    @Override
    public String databaseName(BorrowedConnection connection) throws SQLException {
        return product() + " " + connection.text("select current_database()" + FROM_ONE_ROW);
    }

    /** Doubles the question mark operators, which the driver would take for parameters. */
    @Override
    public String escaped(String sql) {
        StringBuilder escaped = new StringBuilder(sql);
        for (MatchResult token : Lexer.spans(sql, false)) {
            if (token.group().equals("?")) {
                escaped.insert(token.start() + escaped.length() - sql.length(), '?');
            }
        }
        return escaped.toString();
    }

    /** Pgpool-II sends a statement that begins with this comment to the primary. */
    @Override
    String toSend(String select, int maxRows) {
        return "/*NO LOAD BALANCE*/ " + select;
    }

    @Override
    Kind kindOf(int type, String name) {
        return isCitext(name) ? Kind.TEXT : super.kindOf(type, name);
    }

    /** Text that ignores case. The name has a schema if the extension is not on the search path. */
    private static boolean isCitext(String typeName) {
        return typeName.matches("(.*\\.)?\"?citext\"?");
    }

    /** The driver reports enums as text too, and they have none. */
    private static boolean hasCollation(Column column) {
        return isCitext(column.typeName())
                || isPlainText(column)
                || column.typeName().equals("bpchar");
    }

    private static boolean isPlainText(Column column) {
        return column.typeName().equals("varchar") || column.typeName().equals("text");
    }

    /** A database's default collation is always deterministic. */
    private static boolean hasDefaultCollation(OpenQuery query, Column column) throws SQLException {
        return query.describe("pg_collation_for(%s)", column).equals("\"default\"");
    }

    /** The labels of a column whose type is an enum, and none for any other. */
    private static List<String> labels(OpenQuery query, Column column) throws SQLException {
        String sql = "select enumlabel from pg_enum where enumtypid = pg_typeof((" + query.noRowsOf(column) + "))";
        return hasCollation(column) ? List.of() : query.connection().texts(sql);
    }

    @Override
    public Comparison comparisonOf(OpenQuery query, Column column, boolean ignoringCase) throws SQLException {
        if (!hasCollation(column)) {
            boolean isEnum = column.isText() && !labels(query, column).isEmpty();
            return isEnum ? Comparison.by(Fold.of(ignoringCase, false), column) : Comparison.ofType(column);
        }
        String ifLoose = "select collname from pg_collation where not collisdeterministic"
                + " and oid = to_regcollation(pg_collation_for((" + query.noRowsOf(column) + ")))";
        String loose =
                hasDefaultCollation(query, column) ? "" : query.connection().text(ifLoose);
        if (!loose.isEmpty()) {
            return Comparison.unknown(column, "its collation " + loose + " is not deterministic");
        }
        boolean caseless = ignoringCase || isCitext(column.typeName());
        return Comparison.by(Fold.of(caseless, column.kind() == Kind.PADDED_TEXT), column);
    }

    @Override
    public Predicate<String> acceptedText(OpenQuery query, Column column) throws SQLException {
        Set<String> labels = Set.copyOf(labels(query, column));
        if (!labels.isEmpty()) {
            return labels::contains;
        }
        String encoding = query.connection().text("select current_setting('server_encoding')" + FROM_ONE_ROW);
        return inCharset(ENCODINGS.get(encoding)).and(super.acceptedText(query, column));
    }

    @Override
    public void bind(PreparedStatement statement, int index, Column column, Object value) throws SQLException {
        if (value instanceof String && !isPlainText(column)) {
            // The server gives a parameter without a type that of the column. As varchar, it would not compare with an
            // enum, and would compare with citext strictly and without its index.
            statement.setObject(index, value, Types.OTHER);
        } else {
            super.bind(statement, index, column, value);
        }
    }

    @Override
    public Match matchIgnoringCase(OpenQuery query, Column column) throws SQLException {
        // Here equal texts have the same upper case, and one condition lets an index on upper(column) serve alone.
        if (isPlainText(column) && hasDefaultCollation(query, column)) {
            return Match.UPPER;
        }
        return hasCollation(column) ? Match.EQUAL_OR_UPPER : Match.EQUAL;
    }

    /** The protocol counts them in 16 bits. */
    @Override
    public int maxParameters() {
        return 32_000;
    }

    @Override
    public List<String> circumstances(OpenQuery query, List<Column> columns) throws SQLException {
        List<String> tables = tablesRead(query);
        List<String> all = new ArrayList<>(
                List.of(role(query, tables), "cast(pg_postmaster_start_time() as text)", "current_schema()"));
        tables.forEach(table ->
                all.add("case when row_security_active(cast(" + table + " as oid)) then '" + HAS_POLICY + "' end"));
        columns.stream()
                .filter(PostgresqlDialect::hasCollation)
                .map(query::name)
                .forEach(name -> all.addAll(List.of("pg_typeof(" + name + ")", "pg_collation_for(" + name + ")")));
        return all;
    }

    /** Looking for subscriptions costs the server a sixth of a short statement. */
    @Override
    public List<String> quickCircumstances(List<String> all) {
        return all.stream()
                .map(expression -> expression.replaceFirst(" when exists .* then 'SUBSCRIBER'", ""))
                .toList();
    }

    /** If no key is found, the outer join gives one row of nulls, which still have the columns' types and collations. */
    @Override
    public String lookup(OpenQuery query, List<Column> columns, List<String> conditions, List<String> circumstances) {
        return circumstances.isEmpty()
                ? super.lookup(query, columns, conditions, circumstances)
                : "select " + query.names(columns) + ", " + String.join(", ", circumstances) + FROM_ONE_ROW
                        + " left join " + query.asTable() + " on " + String.join(" or ", conditions);
    }

    /** The server treats that level as read committed. */
    @Override
    public boolean readsUncommitted(BorrowedConnection connection) {
        return false;
    }

    @Override
    ReadOnlyCheck readOnlyCheck(BorrowedConnection transaction) throws SQLException {
        // Without the comment for Pgpool-II, the question reaches whichever server the transaction's own selects do.
        try (Statement statement = transaction.plain().createStatement();
                ResultSet row =
                        statement.executeQuery("select current_setting('transaction_read_only')" + FROM_ONE_ROW)) {
            return row.next() && "on".equals(row.getString(1)) ? ReadOnlyCheck.ENFORCED : ReadOnlyCheck.NONE;
        }
    }

    @Override
    public boolean isReadOnly(BorrowedConnection connection) throws SQLException {
        return !connection
                .texts("select n" + FROM_ONE_ROW + " where pg_is_in_recovery()")
                .isEmpty();
    }

    @Override
    public Role roleOf(OpenQuery query) throws SQLException {
        return Role.valueOf(query.connection().text("select " + role(query, tablesRead(query)) + FROM_ONE_ROW));
    }

    /**
     * An expression for the name of the role. Logical replication copies single tables to a server that is otherwise a
     * primary. A subscription that is disabled counts too, since its tables are the furthest behind.
     */
    private static String role(OpenQuery query, List<String> tables) throws SQLException {
        String ifVisible = "select n" + FROM_ONE_ROW + " where to_regproc('pg_partition_root') is not null"
                + " and has_table_privilege(cast(to_regclass('pg_catalog.pg_subscription_rel') as oid), 'select')";
        String subscribed = "";
        if (!tables.isEmpty() && !query.connection().texts(ifVisible).isEmpty()) {
            // The query may name a partitioned table and the subscription its partitions, or the other way round.
            String whole = "coalesce(cast(pg_partition_root(%1$s) as oid), %1$s)";
            List<String> roots = query.connection()
                    .texts("select distinct " + whole.formatted("oid") + " from pg_class where oid in ("
                            + String.join(", ", tables) + ")");
            subscribed = " when exists (select 1 from pg_subscription_rel where " + whole.formatted("srrelid") + " in ("
                    + String.join(", ", roots) + ")) then 'SUBSCRIBER'";
        }
        return "case when pg_is_in_recovery() then 'READ_ONLY'" + subscribed + " else 'PRIMARY' end";
    }

    /** The object ids of the tables that the query reads, directly or through a view. Its transaction locks each. */
    private static List<String> tablesRead(OpenQuery query) throws SQLException {
        BorrowedConnection transaction = query.connection();
        String session = transaction.text(query.noRowsOf("pg_backend_pid(), count(*)"));
        return transaction.texts("select c.oid from pg_locks l join pg_class c on c.oid = l.relation where l.pid = "
                + Long.parseLong(session) + " and c.relkind in ('r', 'p')"
                + " and c.relnamespace <> to_regnamespace('pg_catalog')"
                // A partition is left out where its parent stands for it.
                + " and not (c.relispartition and c.oid in (select inhrelid from pg_inherits i"
                + " join pg_locks p on p.relation = i.inhparent where p.pid = l.pid)) order by 1");
    }

    /**
     * Row-level policies hide rows without a word, and usually by a setting that only the application's own threads have.
     * As part of a select from the query, the setting reaches the very shards that the query does.
     */
    @Override
    public void refuseToHideRows(OpenQuery query) throws SQLException {
        query.connection()
                .select(
                        query.noRowsOf("count(*), set_config('row_security', 'off', true)"),
                        query.values(),
                        ResultSet::next);
    }

    @Override
    public boolean wouldHideRows(SQLException failure) {
        return "42501".equals(failure.getSQLState());
    }

    /** In its simple query mode the driver ignores the fetch size, and would hold the table in memory. */
    @Override
    public void stream(OpenQuery query, RowReader<Long> reader) throws SQLException {
        BorrowedConnection connection = query.connection();
        if (!ignoresFetchSize(connection.plain())) {
            super.stream(query, reader);
            return;
        }
        connection.execute("declare bloom_guard_scan no scroll cursor for " + query.statement(), query.values());
        String fetch = "fetch forward " + FETCH_SIZE + " from bloom_guard_scan";
        for (long rows = FETCH_SIZE; rows == FETCH_SIZE; ) {
            rows = connection.read(0, fetch, Parameters.NONE, reader);
        }
    }

    private static boolean ignoresFetchSize(Connection connection) {
        try {
            Connection driver = connection.unwrap(Connection.class);
            return "SIMPLE"
                    .equals(String.valueOf(
                            driver.getClass().getMethod("getPreferQueryMode").invoke(driver)));
        } catch (SQLException | ReflectiveOperationException anotherDriver) {
            return false;
        }
    }

    @Override
    public String page(String select, int rows) {
        return select + " limit " + rows;
    }

    /** The count has a snapshot of its own, so the table may have grown. What decides is whether one more row can come. */
    @Override
    public boolean wasCutShort(BorrowedConnection connection, long read, long counted) throws SQLException {
        return connection.select("select n from generate_series(0, " + read + ") n", rows -> {
            long came = 0;
            while (rows.next()) {
                came++;
            }
            return came <= read;
        });
    }

    /** The driver overrides the server's zone, which then shows only in that of the log. */
    @Override
    public String slowestClock() {
        return "select concat(least(localtimestamp, timezone('UTC', now()),"
                + " timezone(current_setting('log_timezone'), now())), '')" + FROM_ONE_ROW;
    }

    @Override
    public String zonedClock() {
        return "select current_timestamp" + FROM_ONE_ROW;
    }
}
