package dev.bloomguard.spring.internal.dialect;

import static java.sql.Connection.TRANSACTION_REPEATABLE_READ;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection.RowReader;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection.Step;
import dev.bloomguard.spring.internal.source.format.Column;
import dev.bloomguard.spring.internal.source.format.Column.Kind;
import dev.bloomguard.spring.internal.source.format.Comparison;
import dev.bloomguard.spring.internal.source.format.Fold;
import dev.bloomguard.spring.internal.source.format.MysqlCollation;
import dev.bloomguard.spring.internal.source.format.ValueFormat;
import dev.bloomguard.spring.internal.source.format.Weights;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * MySQL and MariaDB, through either's driver. Many other servers speak their protocol and have fewer variables, so each is
 * looked up before a statement names it.
 */
final class MysqlDialect extends Dialect {

    /** The server files an ambiguous column, mixed or unknown collations and a misplaced aggregate under other classes. */
    private static final Set<Integer> WRONG_SQL = Set.of(1046, 1052, 1111, 1267, 1270, 1271, 1273);

    /** It files a user's exhausted quotas under syntax errors. */
    private static final Set<Integer> QUOTAS = Set.of(1203, 1226);

    /** Java's names for some character sets. */
    private static final Map<String, String> CHARSETS = Map.of(
            "latin1",
            "windows-1252",
            "latin2",
            "ISO-8859-2",
            "cp1251",
            "windows-1251",
            "gbk",
            "GB2312",
            "gb2312",
            "GB2312");

    private static final String SOME_UUID = "123e4567-e89b-42d3-a456-426614174000";

    /** The server compares text with any number but a {@code bigint} as doubles, which tell only 15 digits apart. */
    private static final int DIGITS_OF_A_DOUBLE = 15;

    /** A limit of its own overrides the session's {@code sql_select_limit}. */
    private static final CatalogSql CATALOG = new CatalogSql(
            List.of(
                    "select 'trigger', trigger_name, event_object_table, action_statement"
                            + " from information_schema.triggers where trigger_schema in (?, ?) limit 2147483647",
                    "select 'routine', routine_name, '', routine_definition"
                            + " from information_schema.routines where routine_schema in (?, ?) limit 2147483647",
                    "select 'view', table_name, '', view_definition"
                            + " from information_schema.views where table_schema in (?, ?) limit 2147483647"),
            "show grants",
            "select column_name, is_nullable, data_type, column_type, character_set_name, character_octet_length,"
                    + " numeric_precision, numeric_scale, extra"
                    + " from information_schema.columns where table_schema = ? and table_name = ? limit 4096");

    private final String version;
    private final boolean mariaDb;
    private final boolean mariaDbDriver;

    MysqlDialect(DatabaseMetaData database) throws SQLException {
        super(database);
        version = database.getDatabaseProductVersion();
        mariaDb = version.contains("MariaDB");
        mariaDbDriver = database.getDriverName().contains("MariaDB");
    }

    @Override
    public CatalogSql catalog() {
        return CATALOG;
    }

    @Override
    public @Nullable LogDialect keyLog() {
        return isSharded() ? null : new MysqlLog(this);
    }

    /** MariaDB knows MySQL's name for it only from 11.1 on. */
    String isolationVariable() {
        return mariaDb ? "tx_isolation" : "transaction_isolation";
    }

    @Override
    public boolean isMysqlFamily() {
        return true;
    }

    /** The two drivers give one server different names. */
    @Override
    public String databaseName(BorrowedConnection connection) {
        return "MySQL";
    }

    @Override
    public boolean isWrongSql(SQLException failure) {
        return !QUOTAS.contains(failure.getErrorCode())
                && (super.isWrongSql(failure) || WRONG_SQL.contains(failure.getErrorCode()));
    }

    /** A limit in the statement overrides the session's {@code sql_select_limit}, which JDBC's limit would change. */
    @Override
    String toSend(String select, int maxRows) {
        return maxRows == 0 ? select : select + " limit " + maxRows;
    }

    /** Only keys are streamed, because MySQL's driver spends two more round trips on each result that it streams. */
    @Override
    void limitRows(Statement statement, int maxRows, boolean hasKeys) throws SQLException {
        statement.setMaxRows(0);
        statement.setFetchSize(maxRows > 0 || !hasKeys ? 0 : mariaDbDriver ? FETCH_SIZE : Integer.MIN_VALUE);
    }

    /**
     * For a time-out MariaDB's driver wraps the select in {@code SET STATEMENT}, on which ProxySQL locks the connection to
     * one host group. So the guard does as MySQL's driver does, and cancels the statement when its time is up.
     */
    @Override
    BorrowedConnection.Undo limitTime(Statement statement, int seconds) throws SQLException {
        if (!mariaDbDriver || seconds == 0) {
            return super.limitTime(statement, seconds);
        }
        CompletableFuture<Boolean> inTime = new CompletableFuture<Boolean>().completeOnTimeout(false, seconds, SECONDS);
        CompletableFuture<?> settled = inTime.thenCompose(ended -> ended
                ? inTime
                : CompletableFuture.supplyAsync(
                        () -> cancel(statement),
                        task -> GuardRuntime.threads("bloom-guard-cancel")
                                .newThread(task)
                                .start()));
        return () -> {
            inTime.complete(true);
            // A cancellation that is under way must not hit the connection's next statement.
            settled.join();
        };
    }

    private static boolean cancel(Statement statement) {
        try {
            statement.cancel();
            return true;
        } catch (SQLException unreachable) {
            // The network time-out ends the wait.
            return false;
        }
    }

    /** ProxySQL takes only this for the start of a transaction, and goes on sending selects to a replica without it. */
    @Override
    void startTransaction(BorrowedConnection connection) throws SQLException {
        try {
            if (!isSharded()) {
                connection.execute("start transaction");
            }
        } catch (SQLException failure) {
            // Where a firewall refuses it, the transaction is still all that the application's own are.
            SqlFailures.throwUnlessRefusal(failure);
        }
    }

    @Override
    Kind kindOf(int type, String name) {
        return type == Types.BOOLEAN || type == Types.BIT ? Kind.NUMERIC_BOOLEAN : super.kindOf(type, name);
    }

    @Override
    public Comparison comparisonOf(OpenQuery query, Column column, boolean ignoringCase) throws SQLException {
        if (!column.isText()) {
            return switch (column.kind()) {
                case LONG, DECIMAL -> Comparison.by(ValueFormat.roundedTo(Math.max(0, column.scale())), column);
                case DATE -> Comparison.by(ValueFormat.DATE_WITHOUT_ERA, column);
                default -> Comparison.ofType(column);
            };
        }
        // Drivers may report MariaDB's UUID and address types as text.
        if (!query.isEqual(column, "a", "a")) {
            return query.isEqual(column, SOME_UUID, SOME_UUID.replace("-", ""))
                    ? Comparison.ofType(new Column(column.index(), column.label(), "uuid", 0, 0, Kind.UUID))
                    : Comparison.unknown(column, "it reads as text but does not compare as text");
        }
        MysqlCollation collation = collationOf(query, column);
        if (!collation.isBinary() && !collation.isLearnable()) {
            return Comparison.unknown(column, "its collation is " + collation.name());
        }
        Fold fold = collation.isBinary()
                ? Fold.of(ignoringCase, true)
                : collation.learn(version, ignoringCase, name -> weights(query.connection(), name));
        Fold byName = ignoringCase && !mariaDb ? MysqlCollation.withoutGrowingLetters(fold) : fold;
        Column revealed = withEnumRevealed(query, column);
        // Every label of an enum hashes as in any text column, so the id stays the same.
        Fold byLabel = new Fold.Named(byName.id(), text -> isPosition(revealed, text) ? null : byName.apply(text));
        return Comparison.by(isEnum(revealed) && !mariaDb ? byLabel : byName, revealed);
    }

    private static MysqlCollation collationOf(OpenQuery query, Column column) throws SQLException {
        return new MysqlCollation(query.describe("collation(%s)", column));
    }

    /** The server reports an enum column as {@code char}, but names its type when it is the result of a function. */
    private Column withEnumRevealed(OpenQuery query, Column column) throws SQLException {
        String sql = "select coalesce(v) from (" + query.noRowsOf(column) + ") p";
        Column result = column.kind() == Kind.PADDED_TEXT
                ? query.connection().select(sql, this::columnsOf).get(0)
                : column;
        return isEnum(result)
                ? new Column(column.index(), column.label(), result.typeName(), column.length(), 0, column.kind())
                : column;
    }

    private static boolean isEnum(Column column) {
        return column.typeName().equals("enum") || column.typeName().equals("set");
    }

    /** Whether the server takes this text as the position of one of the column's labels: '1' finds an enum's first. */
    private static boolean isPosition(Column column, String text) {
        return isEnum(column) && text.matches("\\s*[+-]?\\d+\\s*");
    }

    /** Asks for the weight of each character, which is null if the character set lacks it. */
    private static Weights weights(BorrowedConnection connection, String collation) throws SQLException {
        String pages = numbers(IntStream.range(0, Weights.SLOTS / 256).map(page -> Weights.codePointAt(page * 256)));
        String charset = new MysqlCollation(collation).charset();
        String character = "convert(convert(unhex(lpad(hex(p.n + o.n), 8, '0')) using utf32) using " + charset + ")";
        String sql = "select p.n + o.n, case when p.n + o.n = ascii('?') or hex(" + character
                + ") <> hex(convert('?' using "
                + charset + ")) then weight_string(" + character + " collate " + collation + ") end from " + pages
                + " p, " + numbers(IntStream.range(0, 256)) + " o where p.n not between 55296 and 57343 limit "
                + Weights.SLOTS;
        // Read as keys are, so that the driver does not hold all rows at once.
        return connection.read(0, sql, BorrowedConnection.Parameters.NONE, rows -> {
            byte[][] bytes = new byte[Weights.SLOTS][];
            while (rows.next()) {
                bytes[Weights.slotOf(rows.getInt(1))] = rows.getBytes(2);
            }
            return new Weights(bytes);
        });
    }

    private static String numbers(IntStream numbers) {
        return numbers.mapToObj(n -> "select " + n + " as n from dual").collect(joining(" union all ", "(", ")"));
    }

    @Override
    public Predicate<String> acceptedText(OpenQuery query, Column column) throws SQLException {
        String charset = collationOf(query, column).charset();
        Predicate<String> held =
                switch (charset) {
                    case "utf8mb4", "utf16", "utf16le", "utf32", "gb18030" -> text -> true;
                    case "utf8", "utf8mb3", "ucs2" -> text -> text.codePointCount(0, text.length()) == text.length();
                    default -> inCharset(CHARSETS.get(charset));
                };
        return held.and(text -> !isPosition(column, text));
    }

    /** MariaDB rounds a longer fraction to look for it in an index, but only when it is the one value asked for. */
    @Override
    public boolean acceptsNumber(Column column, BigDecimal number, boolean asText) {
        return number.stripTrailingZeros().scale() <= column.scale()
                && (!asText
                        || number.precision() <= DIGITS_OF_A_DOUBLE
                        || column.typeName().startsWith("bigint"));
    }

    /** The second is that of {@code uuid_to_bin(?, 1)}, with the time's three fields reversed. */
    @Override
    public List<Long> uuidLayouts(long high) {
        return List.of(high, high << 48 | (high >>> 16 & 0xFFFF) << 32 | high >>> 32);
    }

    /** The server reads the whole index for a list that has a value longer than the column, though not for it alone. */
    @Override
    public boolean spoilsAList(Column column, Object value) {
        int length = value instanceof String text
                ? text.codePointCount(0, text.length())
                : value instanceof byte[] bytes ? bytes.length : 0;
        return !isSharded() && column.length() > 0 && length > column.length();
    }

    @Override
    public void bind(PreparedStatement statement, int index, Column column, Object value) throws SQLException {
        super.bind(statement, index, column, value instanceof UUID ? value.toString() : value);
    }

    @Override
    public boolean keepsDates(BorrowedConnection connection) throws SQLException {
        return connection.echoesDates(" from dual");
    }

    @Override
    public int maxParameters() {
        return 32_000;
    }

    @Override
    public List<String> circumstances(OpenQuery query, List<Column> columns) throws SQLException {
        BorrowedConnection connection = query.connection();
        // Aurora's readers set only the second.
        String role = variables(connection, "read_only", "innodb_read_only").keySet().stream()
                .map(name -> "if(concat(@@" + name + ") not in ('0', 'OFF'), 'READ_ONLY', null), ")
                .collect(joining("", "coalesce(", "'PRIMARY')"));
        String server = variables(connection, "server_id", "server_uuid", "hostname", "port").keySet().stream()
                .map(name -> ", @@" + name)
                .collect(joining("", "concat_ws(',', ''", ")"));
        List<String> all = new ArrayList<>(List.of(role, server, "database()"));
        isolation(connection).entrySet().stream()
                .filter(level -> !isUncommitted(level.getValue()))
                .limit(1)
                .forEach(level -> all.add("@@" + level.getKey() + " = 'READ-UNCOMMITTED'"));
        columns.stream()
                .filter(Column::isText)
                .forEach(column -> all.add("collation((" + query.noRowsOf(column) + "))"));
        return all;
    }

    /** The circumstances come first, since Druid's wall takes a union that ends in a select without a table for an attack. */
    @Override
    public String lookup(OpenQuery query, List<Column> columns, List<String> conditions, List<String> circumstances) {
        String first = "select " + "null, ".repeat(columns.size()) + String.join(", ", circumstances) + " from dual";
        return (circumstances.isEmpty() ? "" : first + " union all ")
                + super.lookup(query, columns, conditions, circumstances);
    }

    /** The server is asked, because a driver may answer from memory. */
    @Override
    public boolean readsUncommitted(BorrowedConnection connection) throws SQLException {
        return isolation(connection).values().stream().anyMatch(MysqlDialect::isUncommitted);
    }

    private static Map<String, String> isolation(BorrowedConnection connection) throws SQLException {
        return variables(connection, "transaction_isolation", "tx_isolation");
    }

    private static boolean isUncommitted(String level) {
        return level.equals("READ-UNCOMMITTED");
    }

    /** On Galera and multi-primary Group Replication, a node applies the others' writes a moment after their commit. */
    @Override
    public Step catchUpWithCluster(BorrowedConnection connection) throws SQLException {
        Map<String, String> cluster = variables(connection, "wsrep_on", "group_replication_single_primary_mode");
        if ("ON".equals(cluster.get("wsrep_on"))) {
            // The lowest bit stands for selects and the start of a transaction.
            return node -> change(node, "wsrep_sync_wait", bits -> Long.toString(Long.parseLong(bits) | 1));
        }
        return "OFF".equals(cluster.get("group_replication_single_primary_mode"))
                ? node -> change(node, "group_replication_consistency", any -> "BEFORE")
                : super.catchUpWithCluster(connection);
    }

    private static void change(BorrowedConnection node, String variable, UnaryOperator<String> change)
            throws SQLException {
        String before = node.text("select @@" + variable + " from dual");
        String set = "set " + variable + (before.matches("\\d+") ? " = %s" : " = '%s'");
        if (!change.apply(before).equals(before)) {
            node.execute(set.formatted(change.apply(before)));
            node.onClose(() -> node.execute(set.formatted(before)));
        }
    }

    /** MariaDB's driver ignores the mark, but knows from the server's last reply whether a table has been touched yet. */
    @Override
    ReadOnlyCheck readOnlyCheck(BorrowedConnection transaction) throws SQLException {
        if (variables(transaction, "transaction_read_only", "tx_read_only").containsValue("ON")) {
            return ReadOnlyCheck.ENFORCED;
        }
        return mariaDbDriver ? any -> hasTouchedNoTable(any.unwrap(Connection.class)) : ReadOnlyCheck.NONE;
    }

    private static boolean hasTouchedNoTable(Connection driver) {
        try {
            Method context = driver.getClass().getMethod("getContext");
            Object status = context.getReturnType().getMethod("getServerStatus").invoke(context.invoke(driver));
            // The lowest of the protocol's status flags is SERVER_STATUS_IN_TRANS.
            return ((int) status & 1) == 0;
        } catch (ReflectiveOperationException anotherVersion) {
            return false;
        }
    }

    @Override
    public boolean isReadOnly(BorrowedConnection connection) throws SQLException {
        return variables(connection, "read_only", "innodb_read_only").values().stream()
                .anyMatch(value -> !value.matches("0|OFF"));
    }

    @Override
    public Role roleOf(OpenQuery query) throws SQLException {
        return roleOf(query.connection());
    }

    /** A server that applies another's writes is a replica, unless it is seen to pass its own on as well. */
    Role roleOf(BorrowedConnection connection) throws SQLException {
        if (isReadOnly(connection)) {
            return Role.READ_ONLY;
        }
        Replication replication = mariaDb ? replicationOfMariaDb(connection) : replicationOfMysql(connection);
        if (!replication.applies()) {
            return replication.isSetUp() ? Role.UNCLEAR : Role.PRIMARY;
        }
        // If the other server is down, its absence from the replicas says nothing.
        boolean mayBePrimary = variables(connection, "log_bin").containsValue("ON")
                && (!replication.receives() || hasReplicas(connection));
        return mayBePrimary ? Role.UNCLEAR : Role.WRITABLE_REPLICA;
    }

    /** Whether the server has a source, is connected to it, and applies its writes, as far as the user may see. */
    private record Replication(boolean isSetUp, boolean receives, boolean applies) {}

    private static Replication replicationOfMariaDb(BorrowedConnection connection) throws SQLException {
        Map<String, String> status = show(connection, "global status", "Slave_running", "Slaves_running");
        boolean applies = !status.getOrDefault("Slaves_running", "0").equals("0");
        return new Replication(applies, "ON".equals(status.get("Slave_running")), applies);
    }

    /** The performance schema comes first, because Druid cannot parse {@code show replica status}. */
    private Replication replicationOfMysql(BorrowedConnection connection) throws SQLException {
        String ifVisible = "select table_name from information_schema.tables where table_schema = 'performance_schema'"
                + " and table_name in ('replication_connection_status', 'replication_applier_status')";
        if (connection.texts(ifVisible).size() == 2) {
            String states = "select service_state from performance_schema.replication_%s_status"
                    + " where channel_name not like 'group_replication%%'";
            List<String> appliers = connection.texts(states.formatted("applier"));
            List<String> receivers = connection.texts(states.formatted("connection"));
            return new Replication(!appliers.isEmpty(), receivers.contains("ON"), appliers.contains("ON"));
        }
        Replication none = new Replication(false, false, false);
        if (connection.texts("show grants").stream()
                .noneMatch(it -> it.matches(".*(REPLICATION CLIENT|SUPER)\\b.* ON .*"))) {
            return none;
        }
        String word = version.matches("(5\\.|8\\.0\\.).*") ? "Slave" : "Replica";
        return connection.select("show " + word + " status", channels -> {
            Replication any = none;
            while (channels.next()) {
                any = new Replication(
                        true,
                        any.receives() || "Yes".equals(channels.getString(word + "_IO_Running")),
                        any.applies() || "Yes".equals(channels.getString(word + "_SQL_Running")));
            }
            return any;
        });
    }

    /** On MySQL, only a user with the privilege PROCESS sees them. */
    private boolean hasReplicas(BorrowedConnection connection) throws SQLException {
        String senders = "select id from information_schema.processlist where command like 'Binlog Dump%'";
        return mariaDb
                ? !show(connection, "global status", "Slaves_connected").containsValue("0")
                : !connection.texts(senders).isEmpty();
    }

    @Override
    public boolean useSnapshot(BorrowedConnection connection) throws SQLException {
        connection.useIsolation(TRANSACTION_REPEATABLE_READ);
        return !readsUncommitted(connection);
    }

    /** A limit that no table reaches overrides the session's {@code sql_select_limit}. */
    @Override
    public void stream(OpenQuery query, RowReader<Long> reader) throws SQLException {
        query.read("select * from " + query.asTable() + " limit " + Long.MAX_VALUE, reader);
    }

    @Override
    public String slowestClock() {
        return "select concat(least(now(), utc_timestamp(),"
                + " convert_tz(utc_timestamp(), '+00:00', @@global.time_zone)), '') from dual";
    }

    /** Those of the variables that this server has, with their values. */
    private static Map<String, String> variables(BorrowedConnection connection, String... names) throws SQLException {
        return show(connection, "variables", names);
    }

    static Map<String, String> show(BorrowedConnection connection, String what, String... names) throws SQLException {
        return connection.select(
                "show " + what + " where variable_name in ('" + String.join("', '", names) + "')", rows -> {
                    Map<String, String> values = new TreeMap<>();
                    while (rows.next()) {
                        values.put(rows.getString(1), rows.getString(2));
                    }
                    return values;
                });
    }
}
