package dev.bloomguard.spring.internal.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.bloomguard.spring.internal.catalog.Catalog.Cascade;
import dev.bloomguard.spring.internal.sql.QueriedTables;
import dev.bloomguard.spring.internal.sql.QueryShape;
import dev.bloomguard.spring.internal.sql.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Asks the catalog whether the database itself makes keys that a framework never sees: behind a view, in a computed
 * column, through a foreign key or in a trigger. Then the guard cannot trust its filter at all. A view or a function that
 * leads into the guard's table matters only when the application uses it, so those go to the hook as {@link Findings}.
 *
 * @param query the SQL of the guard's scan
 */
record CatalogCheck(String query, LearnedKeys keys) {

    /** Returns the cause, or null if the framework's reports can be relied on. */
    @Nullable
    String findUnseenWriter(Connection connection) throws SQLException {
        Catalog catalog = new Catalog(connection);
        List<TableName> scanned = QueriedTables.in(query, catalog.isMysql()).stream()
                .filter(name -> keys.mappedTables().isEmpty() || keys.areIn(name.plain()))
                .toList();
        Set<TableName> names = new LinkedHashSet<>(scanned);
        names.addAll(keys.mappedTables());
        List<Table> tables = new ArrayList<>();
        for (TableName name : names) {
            List<Table> found = catalog.find(name);
            // With tenants, the query may read other tables in place of the one that the entity names.
            if (found.isEmpty() && scanned.contains(name)) {
                return "the database's catalog does not list " + name.name();
            }
            tables.addAll(found);
        }
        for (Table table : tables) {
            String cause = examine(table, catalog);
            if (cause != null) {
                return cause;
            }
        }
        return examineDefinitions(Definitions.read(connection, tables), tables);
    }

    private @Nullable String examine(Table table, Catalog catalog) throws SQLException {
        String kind = catalog.kindOf(table);
        if (kind == null) {
            return "the database's catalog does not tell whether " + table.name() + " is a view";
        }
        if (!Catalog.holdsOwnRows(kind)) {
            return table.name() + " is a " + kind + ", whose rows are written in other tables";
        }
        for (TableColumn column : table.columns().values()) {
            String cause = keys.dependOn(column.plainName()) ? keys.whyMissed(column) : null;
            if (cause != null) {
                return cause;
            }
        }
        for (Cascade cascade : catalog.cascadesTo(table, new QueryShape(query).seesNulls())) {
            if (keys.dependOn(cascade.column())) {
                return "a change of " + cascade.parent() + " cascades to " + cascade.column();
            }
        }
        return null;
    }

    private @Nullable String examineDefinitions(Definitions definitions, List<Table> tables) {
        Map<String, List<TableColumn>> columns = tables.stream()
                .flatMap(table -> table.columns().values().stream())
                .filter(column -> keys.dependOn(column.plainName()))
                .collect(groupingBy(TableColumn::plainName));
        Set<String> names = tables.stream().map(Table::plainName).collect(toSet());
        keys.mappedTables().forEach(table -> names.add(table.plain()));
        KeyWriters writers = new KeyWriters(definitions, names, columns.keySet());
        String trigger = writers.trigger(keys);
        if (trigger != null) {
            return "the " + trigger + " may write it";
        }
        String missed = keys.findings().adopt(writers, columns);
        return missed == null
                ? null
                : missed + " leads to its keys, and was written during the start-up, before the catalog could be read";
    }
}
