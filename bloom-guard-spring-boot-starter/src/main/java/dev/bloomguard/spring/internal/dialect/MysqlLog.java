package dev.bloomguard.spring.internal.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import dev.bloomguard.spring.internal.dialect.BorrowedConnection.Parameters;
import dev.bloomguard.spring.internal.dialect.BorrowedConnection.RowReader;
import dev.bloomguard.spring.internal.source.format.Column;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;

/**
 * The key log on MySQL 8.0.29 and later and on MariaDB, with InnoDB and one primary.
 *
 * <p>Rows get their ids in one order and commit in another. So reads take uncommitted rows too, since a key that is rolled back
 * does no harm, and {@link IdGaps} keeps track of the ids that have not shown up yet. The first row has the id -1, and also
 * holds the watermark. A key's parts are in hex with commas between them, and text is in UTF-8.
 *
 * <p>The catalog cannot be part of a read here. It is asked once a second instead, so a trigger that is dropped may go unnoticed
 * for up to two. A trigger whose column has been renamed logs a row without a key, which ends the trust at the next read.
 */
final class MysqlLog implements LogDialect {
    private static final String FIRST_ROW = " from bloom_guard_log where id = -1";
    private static final String REMOVED = "being removed";
    private static final int LEAST_UPTIME = 3;
    private static final int ROWS_OF_A_STEP = 500;
    private static final String STAMP =
            "concat_ws(' ', source, @@server_id, @@hostname, @@port, @@read_only, database())";
    private static final String CREATE = """
            create table if not exists bloom_guard_log (
              id bigint not null auto_increment primary key,
              source varchar(40) character set ascii not null,
              parts longblob,
              watermark bigint, mark bigint, marked_at bigint) engine = InnoDB""";

    /** Each gives a table's name first. A join of two of them would open every table of the database. */
    private static final List<String> CATALOG = List.of(
            "select table_name, engine, create_options, create_time from information_schema.tables where table_schema = database() and table_name",
            "select event_object_table, trigger_name, concat(action_timing, ' ', event_manipulation, ' ', action_statement), created"
                    + " from information_schema.triggers where trigger_schema = database() and event_object_table",
            "select table_name, column_name, extra, concat_ws(' ', column_type, collation_name)"
                    + " from information_schema.columns where table_schema = database() and table_name",
            "select table_name, constraint_name, update_rule, '' from information_schema.referential_constraints"
                    + " where update_rule not in ('RESTRICT', 'NO ACTION', 'SET NULL') and constraint_schema = database() and table_name");

    /** A row of the catalog. */
    private record Fact(int kind, String table, String name, String detail, String version) {
        static final int TABLE = 0;
        static final int TRIGGER = 1;
        static final int COLUMN = 2;
        static final int CASCADE = 3;
    }

    private final MysqlDialect dialect;

    // Guarded by this.
    private long restarts;
    private long uptime;
    private long uptimeAt = System.nanoTime();

    MysqlLog(MysqlDialect dialect) {
        this.dialect = dialect;
    }

    @Override
    public @Nullable LoggedTable tableOf(String query) {
        return LoggedTable.of(Lexer.tokens(query, true), name -> name);
    }

    /** The trigger may be another guard's, so its columns are taken from its own body, in which nothing else is quoted. */
    @Override
    public boolean isOwnCode(String name, String body) {
        Matcher trigger = LoggedTable.TRIGGER.matcher(name);
        if (!trigger.matches()) {
            return false;
        }
        List<Lexer.Token> tokens = Lexer.tokens(body, true);
        List<String> columns = tokens.stream()
                .filter(it -> it.kind() == Lexer.Kind.QUOTED_NAME)
                .map(Lexer.Token::text)
                .distinct()
                .toList();
        return tokens.equals(
                Lexer.tokens(body(new LoggedTable("", "", columns, trigger.group(1)), trigger.group(2)), true));
    }

    @Override
    public boolean isInstalled(BorrowedConnection connection) throws SQLException {
        return !connection
                .text(CATALOG.get(Fact.TABLE) + " = 'bloom_guard_log'")
                .isEmpty();
    }

    @Override
    public Inspection inspect(BorrowedConnection connection, Collection<LoggedTable> tables) throws SQLException {
        if (connection.text("select source" + FIRST_ROW).isEmpty()) {
            connection.update("insert ignore into bloom_guard_log values (-1, uuid(), null, 0, 0, 0)");
        }
        // A proxy sends a transaction to the primary, so a read that reaches another server gets another stamp.
        return connection.inTransaction(primary -> {
            awaitLeastUptime(primary);
            long restart = countRestarts(primary);
            String stamp = primary.text("select " + STAMP + FIRST_ROW);
            List<Fact> facts = facts(primary, tables);
            String unfit = whyServerIsUnfit(primary, stamp, about("bloom_guard_log", facts));
            Map<LoggedTable, Health> health = new HashMap<>();
            for (LoggedTable table : tables) {
                List<Fact> own = about(table.name(), facts);
                String why = unfit != null ? unfit : whyUnfit(primary, table, own);
                if (why == null && !EVENTS.stream().allMatch(event -> hasTrigger(table, event, own))) {
                    why = NO_TRIGGER + ", and grant TRIGGER so that the guard can see them";
                }
                health.put(table, new Health(own.toString(), why));
            }
            return new Inspection(identity(restart, stamp, facts), health, STAMP, stamp);
        });
    }

    private static String identity(long restarts, String stamp, List<Fact> facts) {
        return restarts + " " + stamp + about("bloom_guard_log", facts);
    }

    @Override
    public Duration inspectionHoldsFor() {
        return Duration.ofSeconds(2);
    }

    @Override
    public boolean stillHolds(BorrowedConnection connection, Inspection inspection) throws SQLException {
        List<Fact> facts = facts(connection, inspection.tables().keySet());
        return inspection.log().equals(identity(countRestarts(connection), inspection.stamp(), facts))
                && inspection.tables().entrySet().stream()
                        .allMatch(it -> it.getValue()
                                .fingerprint()
                                .equals(about(it.getKey().name(), facts).toString()));
    }

    /** A crash may hand out ids again. The server has restarted if its uptime has grown by less than the time that has passed. */
    private long countRestarts(BorrowedConnection connection) throws SQLException {
        long asked = System.nanoTime();
        long now = uptimeOf(connection);
        synchronized (this) {
            if (asked - uptimeAt > 0) {
                restarts += now < uptime + NANOSECONDS.toSeconds(asked - uptimeAt - MILLISECONDS.toNanos(100)) ? 1 : 0;
                uptime = now;
                uptimeAt = System.nanoTime();
            }
            return restarts;
        }
    }

    private static long uptimeOf(BorrowedConnection connection) throws SQLException {
        return Long.parseLong(
                MysqlDialect.show(connection, "global status", "Uptime").getOrDefault("Uptime", "0"));
    }

    /** Uptime counts whole seconds, so a server that crashed in its first two would look like the one that followed it. */
    private static void awaitLeastUptime(BorrowedConnection connection) throws SQLException {
        long lacking = LEAST_UPTIME - uptimeOf(connection);
        if (lacking > 0) {
            LockSupport.parkNanos(SECONDS.toNanos(lacking));
            if (uptimeOf(connection) < LEAST_UPTIME) {
                throw new SQLException("The server has only just started.");
            }
        }
    }

    private static List<Fact> facts(BorrowedConnection connection, Collection<LoggedTable> tables) throws SQLException {
        List<String> names = tables.stream().map(LoggedTable::name).distinct().toList();
        String in =
                " in ('bloom_guard_log'" + ", ?".repeat(names.size()) + ") order by 1, 2 limit " + Integer.MAX_VALUE;
        List<Fact> facts = new ArrayList<>();
        for (String select : CATALOG) {
            connection.select(select + in, Parameters.of(names), rows -> {
                while (rows.next()) {
                    facts.add(new Fact(
                            CATALOG.indexOf(select),
                            rows.getString(1),
                            "" + rows.getString(2),
                            "" + rows.getString(3),
                            "" + rows.getString(4)));
                }
                return facts;
            });
        }
        return facts;
    }

    /** The names of tables tell upper from lower case only on some servers. */
    private static List<Fact> about(String table, List<Fact> facts) {
        boolean exact = facts.stream().anyMatch(fact -> fact.table.equals(table));
        return facts.stream()
                .filter(fact -> exact ? fact.table.equals(table) : fact.table.equalsIgnoreCase(table))
                .toList();
    }

    private @Nullable String whyServerIsUnfit(BorrowedConnection connection, String stamp, List<Fact> log)
            throws SQLException {
        if (stamp.isEmpty() || stamp.startsWith(REMOVED) || !isPlain(log)) {
            return "the key log is being removed, or is not as the script made it; run the log script";
        }
        Map<String, String> cluster = MysqlDialect.show(
                connection,
                "variables",
                "wsrep_on",
                "group_replication_single_primary_mode",
                "auto_increment_increment");
        boolean isOnlyWriter = dialect.roleOf(connection) == Dialect.Role.PRIMARY
                && "1".equals(cluster.get("auto_increment_increment"))
                && !"ON".equals(cluster.get("wsrep_on"))
                && !"OFF".equals(cluster.get("group_replication_single_primary_mode"));
        return isOnlyWriter
                ? null
                : "the key log needs a single primary, and this server is a replica or steps its ids as one of several does; after a promotion, reset its replication";
    }

    private static boolean isPlain(List<Fact> table) {
        return table.stream()
                .anyMatch(
                        it -> it.kind == Fact.TABLE && it.name.equals("InnoDB") && !it.detail.contains("partitioned"));
    }

    @Override
    public @Nullable String whyUnfit(BorrowedConnection connection, LoggedTable table) throws SQLException {
        return whyUnfit(connection, table, about(table.name(), facts(connection, List.of(table))));
    }

    private static @Nullable String whyUnfit(BorrowedConnection connection, LoggedTable table, List<Fact> facts)
            throws SQLException {
        if (!table.schema().isEmpty() && !table.schema().equals(connection.text("select database() from dual"))) {
            return "its table is in another database than the connection's own";
        }
        if (!isPlain(facts)) {
            return "its table is not a plain InnoDB table, but a view or a partitioned one, say";
        }
        Set<String> key = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        key.addAll(table.columns());
        if (facts.stream()
                        .filter(it -> it.kind == Fact.COLUMN
                                && key.contains(it.name)
                                && !it.detail.matches(".*(VIRTUAL|STORED).*"))
                        .count()
                < key.size()) {
            return "a column of its key is missing or generated";
        }
        for (Fact cascade : facts.stream().filter(it -> it.kind == Fact.CASCADE).toList()) {
            String sql =
                    "select column_name from information_schema.key_column_usage where table_schema = database() and table_name = ? and constraint_name = ? limit 64";
            if (connection.texts(sql, cascade.table, cascade.name).stream().anyMatch(key::contains)) {
                return "a foreign key may change its key by a cascade, which fires no trigger";
            }
        }
        return null;
    }

    private boolean hasTrigger(LoggedTable table, String event, List<Fact> facts) {
        String expected = ("after " + event + " " + body(table, event)).replaceAll("\\s", "");
        return facts.stream()
                .anyMatch(it -> it.kind == Fact.TRIGGER
                        && it.name.equals(table.trigger(event))
                        && it.detail.replaceAll("\\s", "").equalsIgnoreCase(expected));
    }

    @Override
    public Place newPlace(BorrowedConnection connection, Duration overlap) throws SQLException {
        // A row with a lower id than the highest may still be on its way, so the first read starts at the watermark.
        return new Ids(new IdGaps(
                connection.select("select watermark" + FIRST_ROW, row -> row.next() ? row.getLong(1) : 0), overlap));
    }

    private final class Ids implements Place {
        private final IdGaps gaps;
        private @Nullable BorrowedConnection checked;
        private Outcome outcome = Outcome.CHANGED;

        Ids(IdGaps gaps) {
            this.gaps = gaps;
        }

        @Override
        public Outcome read(BorrowedConnection connection, Inspection expected, int maxRows, Sink sink)
                throws SQLException {
            if (!connection.equals(checked)) {
                if (!expected.log().startsWith(countRestarts(connection) + " ")) {
                    return Outcome.CHANGED;
                }
                checked = connection;
            }
            connection.readUncommitted(true);
            IdGaps.Read read = gaps.beginRead(System.nanoTime());
            String sql = "select id, source, parts, watermark, case when id = -1 then " + STAMP + " end, @@"
                    + dialect.isolationVariable() + " from bloom_guard_log force index (primary) where id = -1 or "
                    + read.condition() + " order by id";
            outcome = Outcome.CHANGED;
            RowReader<Long> reader = rows -> {
                long count = 0;
                for (; rows.next(); count++) {
                    if (rows.getLong(1) > 0) {
                        read.saw(rows.getLong(1));
                        sink.accept(rows.getString(2), partsOf(rows.getBytes(3)));
                    } else if (expected.stamp().equals(rows.getString(5))
                            && rows.getString(6).equals("READ-UNCOMMITTED")) {
                        outcome = rows.getLong(4) > gaps.completeUpTo() ? Outcome.PLACE_LOST : Outcome.COMPLETE;
                    }
                }
                return count;
            };
            if (maxRows == 0) {
                connection.readWhileRowsCome(sql + " limit " + Long.MAX_VALUE, reader);
            } else if (connection.read(maxRows, sql, Parameters.NONE, reader) == maxRows
                    && outcome == Outcome.COMPLETE) {
                return Outcome.BEHIND;
            }
            return outcome == Outcome.COMPLETE ? read.end() : outcome;
        }
    }

    private static String @Nullable [] partsOf(byte @Nullable [] parts) {
        return parts == null ? null : new String(parts, UTF_8).split(",", -1);
    }

    /** A key may have been read long ago while its transaction is still open, so that a scan will not see its row. */
    @Override
    public void replay(BorrowedConnection connection, LoggedTable table, Sink sink) throws SQLException {
        connection.readUncommitted(true);
        String sql = "select parts from bloom_guard_log where source = '" + table.id()
                + "' and parts is not null limit " + Long.MAX_VALUE;
        connection.readWhileRowsCome(sql, rows -> {
            while (rows.next()) {
                sink.accept(table.id(), partsOf(rows.getBytes(1)));
            }
            return 0L;
        });
    }

    @Override
    public String textOf(String part, Column column) {
        return column.isBinary() ? part : new String(HexFormat.of().parseHex(part), UTF_8);
    }

    /**
     * The mark is a row of its own, which stays when it becomes the watermark, so that no restart can hand out lower ids. A read
     * has no snapshot and meets the watermark first, so rows go only when that has stood for longer than a read takes.
     */
    @Override
    public boolean trim(BorrowedConnection connection) throws SQLException {
        connection.useIsolation(TRANSACTION_READ_COMMITTED);
        String isDue = " and marked_at < unix_timestamp() - " + TRIM_EVERY_SECONDS;
        if (!connection.text("select id" + FIRST_ROW + isDue).isEmpty()) {
            long mark = connection.insert("insert into bloom_guard_log (source) values ('mark')");
            connection.update("update bloom_guard_log set watermark = mark, mark = " + mark
                    + ", marked_at = unix_timestamp() where id = -1" + isDue);
        }
        String watermark = connection.text("select watermark" + FIRST_ROW + " and marked_at < unix_timestamp() - 10");
        // Only committed rows are found, and the join locks no others. A list of ids might be read as a range.
        List<String> ids = watermark.isEmpty()
                ? List.of()
                : connection.texts("select id from bloom_guard_log where id > 0 and id < " + Long.parseLong(watermark)
                        + " order by id limit " + ROWS_OF_A_STEP);
        String list = ids.stream().map("select %s as id from dual"::formatted).collect(joining(" union all "));
        return !ids.isEmpty()
                && connection.update("delete l from (" + list
                                + ") due straight_join bloom_guard_log l force index (primary) on l.id = due.id")
                        > 0;
    }

    @Override
    public List<String> install(BorrowedConnection connection, Map<LoggedTable, List<Column>> tables)
            throws SQLException {
        List<String> statements =
                new ArrayList<>(List.of(CREATE, "delete" + FIRST_ROW + " and source = '" + REMOVED + "'"));
        List<Fact> facts = facts(connection, tables.keySet());
        List<String> existing = triggers(connection);
        for (LoggedTable table : tables.keySet()) {
            for (String event : EVENTS) {
                // A sound trigger is never replaced, since writes would go unlogged meanwhile.
                if (existing.contains(table.trigger(event)) && !hasTrigger(table, event, about(table.name(), facts))) {
                    statements.add("drop trigger if exists " + table.trigger(event));
                }
                statements.add("create trigger if not exists " + table.trigger(event) + " after " + event + " on "
                        + dialect.quoted(table.name()) + " for each row\n" + body(table, event));
            }
        }
        return statements;
    }

    /** It works on a column of any type, and swallows only the error for a column that is gone. So no migration breaks a write. */
    private String body(LoggedTable table, String event) {
        List<String> columns = table.columns().stream().map(dialect::quoted).toList();
        String parts = columns.stream()
                .map(
                        "hex(if(charset(new.%1$s) = 'binary', cast(new.%1$s as binary), cast(convert(new.%1$s using utf8mb4) as binary)))"
                                ::formatted)
                .collect(joining(", ',', "));
        String condition = columns.stream().map("new.%s is not null"::formatted).collect(joining(" and "));
        String same = columns.stream()
                .map("cast(new.%1$s as binary) <=> cast(old.%1$s as binary)"::formatted)
                .collect(joining(" and "));
        return """
                begin
                  declare exit handler for 1054 insert into bloom_guard_log (source) values ('%1$s');
                  if %2$s then
                    insert into bloom_guard_log (source, parts) values ('%1$s', concat(%3$s));
                  end if;
                end""".formatted(
                table.id(), event.equals("update") ? "(" + same + ") is false and " + condition : condition, parts);
    }

    private static List<String> triggers(BorrowedConnection connection) throws SQLException {
        return connection
                .texts("select trigger_name from information_schema.triggers where trigger_schema = database() limit "
                        + Integer.MAX_VALUE)
                .stream()
                .filter(LoggedTable.TRIGGER.asMatchPredicate())
                .toList();
    }

    /** The guards' trust ends first. The table goes last, because a trigger without it would fail every write. */
    @Override
    public List<String> removal(BorrowedConnection connection, Collection<LoggedTable> tables) throws SQLException {
        Set<String> triggers = new TreeSet<>(triggers(connection));
        tables.forEach(table -> EVENTS.forEach(event -> triggers.add(table.trigger(event))));
        List<String> statements = new ArrayList<>(
                List.of(CREATE, "replace into bloom_guard_log (id, source) values (-1, '" + REMOVED + "')"));
        triggers.forEach(name -> statements.add("drop trigger if exists " + name));
        statements.add("drop table if exists bloom_guard_log");
        return statements;
    }

    /** Consoles and Flyway need the lines with {@code delimiter}, which Liquibase is told to leave out. */
    @Override
    public String script(String changeSet, List<String> statements) {
        return changeSet + " endDelimiter://\n-- ignoreLines:1\ndelimiter //\n\n" + String.join("\n//\n\n", statements)
                + "\n//\n\n-- ignoreLines:1\ndelimiter ;\n";
    }
}
