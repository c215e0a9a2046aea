package dev.bloomguard.spring.internal.dialect;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;

import dev.bloomguard.spring.internal.dialect.BorrowedConnection.RowReader;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection.Step;
import dev.bloomguard.spring.internal.source.format.Column;
import dev.bloomguard.spring.internal.source.format.Column.Kind;
import dev.bloomguard.spring.internal.source.format.Comparison;
import dev.bloomguard.spring.internal.source.format.Fold;
import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the guard does differently on each kind of database. This class is the dialect of a server that has none of its
 * own, and keeps to standard SQL and JDBC. A subclass holds all that is particular to one database, and {@link #of} is the
 * one place that works out which that is.
 *
 * <p>Pools, firewalls and proxies read what the guard sends. So a dialect sends only what an application might: single
 * statements, every select with a {@code from}, JDBC's own calls for isolation and fetch size, and nothing that is expected
 * to fail. Where a question needs a privilege, it first asks whether the user has it.
 *
 * <p>Some habits are for proxies that no test runs, and follow their documentation. RDS Proxy pins a connection that sets
 * the next transaction's isolation or declares a cursor, so a dialect avoids both where it can. On Vitess, a {@code
 * sql_select_limit} of 0 means no limit, so that variable is neither read nor set.
 */
public class Dialect {

    private static final Pattern EMBEDDED_URL =
            Pattern.compile("jdbc:(h2:(?!tcp:|ssl:)|hsqldb:(?!hsqls?:|https?:)|derby:(?!//)|sqlite:)");
    private static final Pattern WITHOUT_SNAPSHOTS =
            Pattern.compile("DB2|Informix|IDS|Adaptive Server|ASE$|Sybase|SQL Anywhere");

    // Oracle's and SQL Server's type codes for time stamps with a zone, which the drivers of their imitators use too.
    private static final int WITH_TIME_ZONE = -101;
    private static final int WITH_LOCAL_TIME_ZONE = -102;
    private static final int WITH_OFFSET = -155;

    private static final int MAX_PADDED_BYTES = 8_000;
    static final int FETCH_SIZE = 10_000;

    /** What one of the circumstances gives while a table that the query reads has a row-level policy for this user. */
    public static final String HAS_POLICY = "HAS POLICY";

    /** Whether a server has the newest rows of a query. */
    public enum Role {
        PRIMARY,
        /** It is set up as a replica, but so is the active one of two primaries, and so may be a promoted replica. */
        UNCLEAR,
        READ_ONLY,
        WRITABLE_REPLICA,
        /** The server is a primary, but the query reads a table that is copied from another. */
        SUBSCRIBER
    }

    /** How a statement compares a column with a key. */
    public enum Match {
        EQUAL,
        /** By {@code upper(column) = upper(?)}, which on this column finds all that equality does. */
        UPPER,
        EQUAL_OR_UPPER
    }

    private final String product;
    private final String quote;
    private final boolean embedded;
    private final boolean sharded;

    Dialect(DatabaseMetaData database) throws SQLException {
        product = String.valueOf(database.getDatabaseProductName());
        quote = database.getIdentifierQuoteString();
        embedded = EMBEDDED_URL.matcher(String.valueOf(database.getURL())).lookingAt();
        sharded = ShardingSphere.made(database);
    }

    /** It sends no statement. */
    public static Dialect of(DatabaseMetaData database) throws SQLException {
        return switch (String.valueOf(database.getDatabaseProductName())) {
            case "PostgreSQL" -> new PostgresqlDialect(database);
            case "MySQL", "MariaDB" -> new MysqlDialect(database);
            case "H2" -> new H2Dialect(database);
            case "HSQL Database Engine" -> new HsqldbDialect(database);
            case "Apache Derby" -> new DerbyDialect(database);
            case "Microsoft SQL Server" -> new SqlServerDialect(database);
            case "Oracle" -> new OracleDialect(database);
            default -> new Dialect(database);
        };
    }

    // The server.

    public String product() {
        return product;
    }

    /** Whether the database runs in this process. */
    public boolean isEmbedded() {
        return embedded;
    }

    /** Whether {@link ShardingSphere} stands between the guard and the driver. */
    public boolean isSharded() {
        return sharded;
    }

    /** Whether the guard knows this server's collations, catalog and generated keys, and not only standard SQL. */
    public boolean isWellKnown() {
        return catalog() != null;
    }

    public @Nullable CatalogSql catalog() {
        return null;
    }

    /** A new handle on the key log, or null if this server cannot have one. */
    public @Nullable LogDialect keyLog() {
        return null;
    }

    /** Whether backslashes escape quotes, {@code #} begins a comment, and an insert reports only auto-increment values. */
    public boolean isMysqlFamily() {
        return false;
    }

    /** Connections whose names differ lead to different databases. By default, one can reach any database of its server. */
    public String databaseName(BorrowedConnection connection) throws SQLException {
        return product;
    }

    /** Whether the statement is at fault, and not a database that is in trouble. */
    public boolean isWrongSql(SQLException failure) {
        // Syntax and access rules, unsupported features, parameters, no result, cardinality, and unknown schemas.
        return SqlFailures.stateOf(failure).matches("(42|0A|07|02|21|3F).*");
    }

    // Sending statements.

    public String quoted(String name) {
        return quote + name.replace(quote, quote + quote) + quote;
    }

    /** Makes a user's SQL that has no parameters fit for a prepared statement. */
    public String escaped(String sql) {
        return sql;
    }

    /** The text that is sent for a select. A {@code maxRows} of 0 stands for all. */
    String toSend(String select, int maxRows) {
        return select;
    }

    /** Overrides what the driver's URL may say about fetching and about the most rows of a result. */
    void limitRows(Statement statement, int maxRows, boolean hasKeys) throws SQLException {
        statement.setMaxRows(maxRows);
        statement.setFetchSize(maxRows == 0 ? FETCH_SIZE : 0);
    }

    /** Has the statement cancelled after so many seconds, or never for 0. What it returns is closed when it has ended. */
    BorrowedConnection.Undo limitTime(Statement statement, int seconds) throws SQLException {
        statement.setQueryTimeout(seconds);
        return () -> {};
    }

    /** A driver that has none throws, and a pool may then take the connection for broken. */
    boolean hasNetworkTimeout() {
        return !embedded;
    }

    /** Runs when auto-commit has been switched off. */
    void startTransaction(BorrowedConnection connection) throws SQLException {}

    // Columns, and how they compare.

    public List<Column> columnsOf(ResultSet rows) throws SQLException {
        ResultSetMetaData result = rows.getMetaData();
        List<Column> columns = new ArrayList<>();
        for (int i = 1; i <= result.getColumnCount(); i++) {
            String typeName = result.getColumnTypeName(i).toLowerCase(Locale.ROOT);
            int length = Math.max(0, result.getPrecision(i));
            boolean paddedBytes = typeName.equals("binary") && length <= MAX_PADDED_BYTES;
            Kind kind = paddedBytes ? Kind.PADDED_BINARY : kindOf(result.getColumnType(i), typeName);
            columns.add(new Column(i, result.getColumnLabel(i), typeName, length, result.getScale(i), kind));
        }
        return columns;
    }

    Kind kindOf(int type, String name) {
        if (name.matches("uuid|json|year")) {
            return name.equals("uuid") ? Kind.UUID : Kind.OTHER;
        }
        return switch (type) {
            case Types.TINYINT, Types.SMALLINT, Types.INTEGER -> Kind.LONG;
            case Types.BIGINT -> name.contains("unsigned") ? Kind.DECIMAL : Kind.LONG;
            case Types.NUMERIC, Types.DECIMAL -> Kind.DECIMAL;
            case Types.BOOLEAN, Types.BIT -> name.startsWith("bool") ? Kind.BOOLEAN : Kind.OTHER;
            case Types.VARCHAR, Types.NVARCHAR, Types.LONGVARCHAR, Types.LONGNVARCHAR -> Kind.TEXT;
            case Types.CHAR, Types.NCHAR -> Kind.PADDED_TEXT;
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> Kind.BINARY;
            case Types.DATE -> Kind.DATE;
            case Types.TIMESTAMP -> name.equals("timestamptz") ? Kind.ZONED_TIME_STAMP : Kind.LOCAL_TIME_STAMP;
            case Types.TIMESTAMP_WITH_TIMEZONE, WITH_TIME_ZONE, WITH_LOCAL_TIME_ZONE, WITH_OFFSET ->
                Kind.ZONED_TIME_STAMP;
            default -> Kind.OTHER;
        };
    }

    /**
     * Finds out how a column compares, without reading a row. JDBC's own metadata is wrong about collations, so it asks the
     * server. With {@code ignoringCase}, the format also serves lookups by {@code upper(column) = upper(?)}.
     */
    public Comparison comparisonOf(OpenQuery query, Column column, boolean ignoringCase) throws SQLException {
        if (!column.isText()) {
            return Comparison.ofType(column);
        }
        // A server that does not name its collation is given a few pairs of texts to compare.
        boolean ignoresCase = query.isEqual(column, "a", "A");
        if ((ignoresCase && !isWellKnown())
                || query.isEqual(column, "a", "\u00e1")
                || query.isEqual(column, "a", "a\u0001")
                || query.isEqual(column, "\u00e1", "a\u0301")) {
            return Comparison.unknown(column, "it has a collation that treats different texts as equal");
        }
        boolean padded = ignoresCase || column.kind() == Kind.PADDED_TEXT || query.isEqual(column, "a", "a ");
        return Comparison.by(Fold.of(ignoresCase || ignoringCase, padded), column);
    }

    /** Whether a change of a column's collation shows in the name of its type. */
    public boolean namesCollationInType() {
        return false;
    }

    // Binding keys.

    /**
     * The texts that the server will compare with a column. It fails the whole statement on any other: one that its
     * character set lacks, for example, or one that is no label of an enum. The test that is returned does no I/O.
     */
    public Predicate<String> acceptedText(OpenQuery query, Column column) throws SQLException {
        return text -> text.indexOf(0) < 0;
    }

    /** The texts that a character set can hold, by Java's name for it. Of one that Java lacks, only ASCII is certain. */
    static Predicate<String> inCharset(@Nullable String name) {
        Charset charset = Charset.forName(name != null && Charset.isSupported(name) ? name : "US-ASCII");
        return charset.name().equals("UTF-8")
                ? text -> true
                : text -> charset.newEncoder().canEncode(text);
    }

    /**
     * Whether the server looks for a number in a list just as it does for that number alone. H2, for one, converts a list's
     * values to the column's type, and fails on one that is too large for it.
     *
     * @param asText whether the application has the number as text, and may bind it so
     */
    public boolean acceptsNumber(Column column, BigDecimal number, boolean asText) {
        long whole = number.longValue();
        return switch (column.typeName()) {
            case "tinyint" -> whole == (byte) whole;
            case "smallint" -> whole == (short) whole;
            case "integer" -> whole == (int) whole;
            default -> true;
        };
    }

    /** The usual ways to store a UUID in 16 bytes, each given by its first 8. The plain one comes first. */
    public List<Long> uuidLayouts(long high) {
        return List.of(high);
    }

    /** Whether the value would keep the server from using its index for a list, and so needs a select of its own. */
    public boolean spoilsAList(Column column, Object value) {
        return false;
    }

    public void bind(PreparedStatement statement, int index, Column column, Object value) throws SQLException {
        if (value instanceof Long number) {
            statement.setLong(index, number);
        } else if (!(value instanceof String text)) {
            statement.setObject(index, value);
        } else if (!isWellKnown() && column.typeName().matches("n(var)?char.*")) {
            statement.setNString(index, text);
        } else {
            statement.setString(index, text);
        }
    }

    /** Whether a {@link java.sql.Date} arrives as the day that it names in the JVM's time zone. */
    public boolean keepsDates(BorrowedConnection connection) throws SQLException {
        return true;
    }

    // Confirmations.

    /** The guard also serves plain lookups, so the statement must find what either kind of lookup does. */
    public Match matchIgnoringCase(OpenQuery query, Column column) throws SQLException {
        return column.isText() ? Match.EQUAL_OR_UPPER : Match.EQUAL;
    }

    /** The most parameters of a statement. SQL Server takes 2,100, and Oracle 1,000 values in a list. */
    public int maxParameters() {
        return 1_000;
    }

    /** The most selects of a union, if composite keys need one each to use an index; or 0 if {@code or} will do. */
    public int selectsForCompositeKeys() {
        return 0;
    }

    /**
     * Expressions for what a confirmation relies on, or none if this server has none. The first gives the name of a {@link
     * Role}, and the second tells this server from any other. The rest give the schema, collations and the like.
     */
    public List<String> circumstances(OpenQuery query, List<Column> columns) throws SQLException {
        return List.of();
    }

    /** The same, less any part that is too costly for every statement of a flood, and is checked once a second instead. */
    public List<String> quickCircumstances(List<String> all) {
        return all;
    }

    /**
     * Selects the columns of the rows that meet any of the conditions. If there are circumstances, they follow the columns
     * in at least one row, even if no key is found. Whichever of the two a row lacks is null.
     */
    public String lookup(OpenQuery query, List<Column> columns, List<String> conditions, List<String> circumstances) {
        String select = "select " + query.names(columns) + ", null".repeat(circumstances.size()) + " from "
                + query.asTable() + " where ";
        return select + String.join(" union all " + select, conditions);
    }

    /** At this level a statement may miss a row that is being updated, or deleted and then restored. */
    public boolean readsUncommitted(BorrowedConnection connection) throws SQLException {
        return connection.plain().getTransactionIsolation() == TRANSACTION_READ_UNCOMMITTED;
    }

    /** What makes a node of a cluster of primaries catch up before each read, until the connection goes back. */
    public Step catchUpWithCluster(BorrowedConnection connection) throws SQLException {
        return any -> {};
    }

    /** The check for read-only transactions that are begun as this one was. */
    ReadOnlyCheck readOnlyCheck(BorrowedConnection transaction) throws SQLException {
        return ReadOnlyCheck.NONE;
    }

    // Hidden rows.

    /** Whether the server says that it takes no writes. This is quicker to ask than its role. */
    public boolean isReadOnly(BorrowedConnection connection) throws SQLException {
        return false;
    }

    /** The connection must be in a transaction that has read no other table. */
    public Role roleOf(OpenQuery query) throws SQLException {
        return isReadOnly(query.connection()) ? Role.READ_ONLY : Role.PRIMARY;
    }

    /** From now until its end, the transaction's statements fail if a row-level policy would hide rows from them. */
    public void refuseToHideRows(OpenQuery query) throws SQLException {}

    /** Whether this is such a failure. */
    public boolean wouldHideRows(SQLException failure) {
        return false;
    }

    // Scans.

    /**
     * Chooses an isolation level at which a statement misses no row, and returns false if the server has none. Without a
     * snapshot, a row that is updated during a scan can move behind the scan's position in an index, and is never read.
     */
    public boolean useSnapshot(BorrowedConnection connection) throws SQLException {
        if (readsUncommitted(connection)) {
            connection.useIsolation(TRANSACTION_READ_COMMITTED);
        }
        return !WITHOUT_SNAPSHOTS.matcher(product).lookingAt();
    }

    /**
     * Gives all rows of a query to the reader, in one or more parts, without holding them in memory. The connection must be
     * in a transaction.
     */
    public void stream(OpenQuery query, RowReader<Long> reader) throws SQLException {
        query.read(query.statement(), reader);
    }

    /** Lets the planner know that only the first rows of a sorted select are wanted. */
    public String page(String select, int rows) {
        return select;
    }

    /** Whether a scan was cut short, if its transaction afterwards counts more rows than it read. */
    public boolean wasCutShort(BorrowedConnection connection, long read, long counted) throws SQLException {
        // The count may have a snapshot of its own, so that a busy table may have grown a little.
        return isWellKnown() || read < counted - counted / 100;
    }

    /** A select of the earliest time that the session or the server may stamp a row with now, as text; or null. */
    public @Nullable String slowestClock() {
        return null;
    }

    /** A select of the time with its zone, or null. */
    public @Nullable String zonedClock() {
        return null;
    }
}
