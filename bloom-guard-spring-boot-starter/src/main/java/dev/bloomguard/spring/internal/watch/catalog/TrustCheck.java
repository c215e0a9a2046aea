package dev.bloomguard.spring.internal.watch.catalog;

import dev.bloomguard.spring.internal.dialect.BorrowedConnection;
import dev.bloomguard.spring.internal.dialect.CatalogSql;
import dev.bloomguard.spring.internal.dialect.Dialect;
import dev.bloomguard.spring.internal.dialect.LogDialect;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import dev.bloomguard.spring.internal.watch.catalog.Catalog.ForeignKey;
import dev.bloomguard.spring.internal.watch.catalog.Catalog.Table;
import dev.bloomguard.spring.internal.watch.sql.PlainQuery;
import dev.bloomguard.spring.internal.watch.sql.TableName;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Decides, at start-up and before each scan, whether a guard under {@code redis} or {@code none} may trust its filter. It
 * may if every key comes with a write that the application makes. The check does not look for what is dangerous, of which
 * there is no end. It lists the little that is known to be safe:
 *
 * <ul>
 *   <li>the query is {@linkplain PlainQuery plain}, and reads a base table;
 *   <li>the database neither computes a column of the query, nor changes one through a foreign key;
 *   <li>no {@linkplain StoredCode trigger, rule or routine} may write the table, but for one that stamps other columns
 *       and those of the key log.
 * </ul>
 *
 * <p>In any other case, and if the catalog cannot tell, the guard confirms its absent keys. So a function that only counts
 * the table's rows costs statements, but no function can cost a row.
 */
public final class TrustCheck {

    private static final int PING_SECONDS = 5;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final PlainQuery query;
    private final List<String> causes = new ArrayList<>();
    private final Set<String> names = new HashSet<>();
    private final Set<TableName> listed = new HashSet<>();
    private Map<String, TableColumn> columns = Map.of();

    private TrustCheck(PlainQuery query) {
        this.query = query;
    }

    /** Returns the cause and the way out, or null. It leaves in {@code facts} what the hooks on writes need to know. */
    public static @Nullable String whyNotTrusted(String guardName, JdbcKeySource rows, TableFacts facts) {
        PlainQuery query = PlainQuery.of(rows.scanQuery());
        if (query == null) {
            facts.adopt(Set.of(), Map.of());
            return explain(
                    guardName, "its query does more than select columns of one table, or compare them with constants");
        }
        TrustCheck check = rows.withConnection(new TrustCheck(query)::run);
        check.names.remove(query.table().plain());
        facts.adopt(check.names, check.columns);
        return check.causes.isEmpty() ? null : explain(guardName, check.causes.get(0));
    }

    public static String explain(String guardName, String cause) {
        return "it cannot learn every key: " + cause + " (set bloom-guard.guards." + guardName
                + ".sharing=database to say that this is intended)";
    }

    private TrustCheck run(Connection connection) throws SQLException {
        List<TableName> tables = List.of(query.table());
        try {
            if (Dialect.of(connection.getMetaData()).isSharded()) {
                Shards shards = Shards.behind(connection, query.table());
                tables = shards.tables().isEmpty() ? tables : shards.tables();
                for (DataSource database : shards.databases()) {
                    try (var physical = BorrowedConnection.from(database, null, PATIENCE)) {
                        examine(physical.plain(), tables);
                    }
                }
                columns.keySet().forEach(name -> columns.computeIfPresent(name, (same, it) -> it.sharded()));
            } else {
                examine(connection, tables);
            }
        } catch (SQLException failure) {
            // A firewall or a compatible server would fail in the same way every time. An outage only fails this scan.
            if (failure instanceof SQLTransientException || !connection.isValid(PING_SECONDS)) {
                throw failure;
            }
            note("the database's catalog cannot be read (" + failure.getMessage() + ")");
        }
        tables.forEach(it -> note(listed.contains(it) ? null : "the database's catalog does not list " + it.name()));
        return this;
    }

    /** Examines those of the tables that this database has. */
    private void examine(Connection connection, List<TableName> wanted) throws SQLException {
        Dialect server = Dialect.of(connection.getMetaData());
        CatalogSql sql = server.catalog();
        if (sql == null) {
            note("the guard cannot read the triggers of " + server.product());
            return;
        }
        Catalog catalog = new Catalog(connection, sql);
        Set<String> databases = new HashSet<>();
        Set<String> tables = new HashSet<>();
        for (TableName name : wanted) {
            for (Table table : catalog.find(name)) {
                listed.add(name);
                databases.add(table.database());
                tables.add(table.name().toLowerCase(Locale.ROOT));
                examineTable(table, catalog);
            }
        }
        for (String database : databases) {
            if (!catalog.showsCodeOf(database)) {
                note("its user needs TRIGGER and EXECUTE on " + database + ".* to see the code there");
            }
            List<StoredCode> code = catalog.storedCodeOf(database);
            List<String> leading = StoredCode.namesLeadingTo(tables, code);
            names.addAll(leading);
            LogDialect log = leading.contains("bloom_guard_log") ? null : server.keyLog();
            code.stream()
                    .filter(it -> log == null || !log.isOwnCode(it.name(), it.text()))
                    .forEach(it -> note(it.whyItMayWrite(query, leading)));
        }
    }

    private void examineTable(Table table, Catalog catalog) throws SQLException {
        if (!table.kind().matches("(base |partitioned )?table")) {
            note(table.name() + " is a " + table.kind() + ", whose rows are written in other tables");
        }
        Map<String, TableColumn> own = catalog.columnsOf(table);
        if (!columns.isEmpty() && !columns.equals(own)) {
            note(query.table().name() + " stands for several tables, whose columns differ");
        }
        columns = own;
        query.columns().forEach(name -> note(whyNotPlain(name, false)));
        query.conditions()
                .forEach(name -> note(whyNotPlain(name, query.compared().contains(name))));
        for (ForeignKey key : catalog.foreignKeysOf(table)) {
            List<Integer> rules = List.of(key.onUpdate(), key.onDelete());
            // A null is no key, but may make a row meet the condition.
            boolean writes = key.onUpdate() == DatabaseMetaData.importedKeyCascade
                    || rules.contains(DatabaseMetaData.importedKeySetDefault)
                    || (rules.contains(DatabaseMetaData.importedKeySetNull)
                            && query.conditions().contains(key.column()));
            if (writes && query.dependsOn(key.column())) {
                note("a change of " + key.parent() + " cascades to " + key.column());
            }
        }
    }

    private @Nullable String whyNotPlain(String name, boolean isCompared) {
        TableColumn column = columns.get(name);
        if (column == null) {
            return "its query uses " + name + ", which is not a column of "
                    + query.table().name();
        }
        if (column.filled() == TableColumn.Filled.ALWAYS) {
            return "the database computes " + name;
        }
        // Beside a time, even a constant may follow the clock: PostgreSQL's 'today' does.
        return isCompared && column.holds() == TableColumn.Holds.OTHER
                ? "its query compares " + name + ", which holds neither text, exact numbers nor flags"
                : null;
    }

    private void note(@Nullable String cause) {
        if (cause != null) {
            causes.add(cause);
        }
    }
}
