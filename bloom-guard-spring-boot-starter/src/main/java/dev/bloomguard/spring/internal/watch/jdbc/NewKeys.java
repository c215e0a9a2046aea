package dev.bloomguard.spring.internal.watch.jdbc;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.internal.Write;
import dev.bloomguard.spring.internal.source.Combinations;
import dev.bloomguard.spring.internal.watch.catalog.TableColumn;
import dev.bloomguard.spring.internal.watch.catalog.TableColumn.Filled;
import dev.bloomguard.spring.internal.watch.commit.Announcements;
import dev.bloomguard.spring.internal.watch.jdbc.WatchedConnection.LoadedRow;
import dev.bloomguard.spring.internal.watch.sql.PlainQuery;
import dev.bloomguard.spring.internal.watch.sql.TableWrite;
import dev.bloomguard.spring.internal.watch.sql.Value;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one statement, or one batch of it, gives one guard. Most are known from the parameters before it runs. The
 * rest are completed afterwards, from the rows that the driver returns.
 */
final class NewKeys {

    /** A part of a key that the statement and its parameters do not give. */
    enum Missing {
        AUTO_INCREMENT,
        UNKNOWN
    }

    private final KeyPlan plan;
    private final WatchedConnection connection;
    private final List<List<Object>> known = new ArrayList<>();
    private int runs;
    private boolean unsure;

    /** How many inserted rows lack a part of their key, and how many lack nothing but an auto-increment value. */
    private int incomplete;

    private int counted;

    // What the driver has returned so far.
    private List<Integer> positions = List.of();
    private final List<Long> ids = new ArrayList<>(0);
    private int returned;
    private boolean lost;

    NewKeys(KeyPlan plan, WatchedConnection connection) {
        this.plan = plan;
        this.connection = connection;
    }

    KeyWrites guard() {
        return plan.guard().writes();
    }

    /**
     * Adds the keys of one set of parameters.
     *
     * @param driverTells whether the driver will return the rows that are inserted
     */
    void bind(Map<Integer, @Nullable Object> parameters, boolean driverTells) throws SQLException {
        boolean wasUnsure = unsure;
        unsure |= plan.doubt() == KeyPlan.Doubt.ALWAYS
                || (plan.doubt() == KeyPlan.Doubt.UNLESS_READ_ONLY
                        && !connection.target().isReadOnly());
        runs++;
        for (List<Value> key : plan.inserted()) {
            bind(key, parameters, true, driverTells);
        }
        if (plan.update() != null) {
            bind(plan.update(), parameters);
        }
        unsure = wasUnsure || (unsure && !Announcements.cover(guard()));
    }

    /** The key is the one that the update assigns, or else the one that its condition requires, or else the loaded one. */
    private void bind(TableWrite.Update update, Map<Integer, @Nullable Object> parameters) {
        PlainQuery query = plan.guard().query();
        LoadedRow row = connection.loadedRow(update, parameters);
        boolean changesNothing = row != null;
        for (Map.Entry<String, Value> assigned : update.assigned().entrySet()) {
            if (row != null && query.dependsOn(assigned.getKey())) {
                changesNothing &= assigned.getValue() instanceof Value.Parameter && row.keeps(assigned.getKey());
            }
        }
        List<Value> key = new ArrayList<>(1);
        for (String column : query.columns()) {
            Value stated =
                    update.assigned().getOrDefault(column, update.matched().get(column));
            Object loaded =
                    stated == null && row != null && (changesNothing || row.keeps(column)) ? row.valueOf(column) : null;
            key.add(stated != null ? stated : loaded != null ? new Value.Literal(loaded) : Value.Unstated.COMPUTED);
        }
        int before = known.size();
        boolean wasUnsure = unsure;
        bind(key, parameters, false, false);
        if (changesNothing && !plan.everyUpdateCounts()) {
            // The filter may lack the key all the same, if a bulk update has replaced it and left the version alone.
            known.subList(before, known.size()).removeIf(parts -> guard().holds(keyOf(parts)));
            unsure = wasUnsure;
        }
    }

    private void bind(
            List<Value> key, Map<Integer, @Nullable Object> parameters, boolean isNewRow, boolean driverTells) {
        List<List<Object>> keys = List.of(List.of());
        for (int i = 0; i < key.size(); i++) {
            keys = Combinations.extend(keys, partsOf(key.get(i), plan.columns().get(i), parameters, isNewRow));
        }
        for (List<Object> parts : keys) {
            if (!parts.contains(Missing.UNKNOWN) && !parts.contains(Missing.AUTO_INCREMENT)) {
                known.add(parts);
            } else if (driverTells) {
                incomplete++;
                counted += parts.equals(List.of(Missing.AUTO_INCREMENT)) ? 1 : 0;
            } else {
                unsure = true;
            }
        }
    }

    /** What the column may hold afterwards. Null is left out, since no lookup finds such a row. */
    private List<Object> partsOf(
            Value value, TableColumn column, Map<Integer, @Nullable Object> parameters, boolean isNewRow) {
        // In a composite key, the lists of several columns would multiply.
        if (value instanceof Value.OneOf several && plan.columns().size() == 1) {
            return several.choices().stream()
                    .flatMap(choice -> partsOf(choice, column, parameters, isNewRow).stream())
                    .toList();
        }
        Missing generated = column.filled() == Filled.AUTO_INCREMENT ? Missing.AUTO_INCREMENT : Missing.UNKNOWN;
        Object given;
        if (value instanceof Value.Literal literal) {
            given = literal.value();
        } else if (value instanceof Value.Parameter parameter && parameters.containsKey(parameter.index())) {
            given = parameters.get(parameter.index());
        } else {
            return List.of(value == Value.Unstated.DEFAULT ? generated : Missing.UNKNOWN);
        }
        boolean replaced = isNewRow && column.mayReplace(given, connection.isMysql());
        List<Object> stored = replaced && given == null ? List.of() : column.stored(given);
        if (stored == null) {
            return List.of(Missing.UNKNOWN);
        }
        if (replaced) {
            // Under the mode NO_AUTO_VALUE_ON_ZERO a zero is kept.
            return stored.isEmpty() ? List.of(generated) : List.of(stored.get(0), generated);
        }
        return stored;
    }

    boolean isUnsure() {
        return unsure;
    }

    /** Whether there is anything to tell the guard before the statement runs. */
    boolean hasNews() {
        return unsure || !known.isEmpty() || awaitsTheDriver();
    }

    /** Whether some inserted keys lack a part, which the driver is yet to tell. */
    boolean awaitsTheDriver() {
        return incomplete > 0;
    }

    /** Tells the guard all that has become known. */
    void teach(Write write) {
        known.forEach(parts -> write.add(keyOf(parts)));
        known.clear();
        if (unsure) {
            write.addUnknown();
        }
    }

    private static Object keyOf(List<Object> parts) {
        return parts.size() == 1 ? parts.get(0) : parts;
    }

    /**
     * Reads the current row of what the driver returns of an insert: whole keys, or auto-increment values.
     *
     * @param hasOwnClause whether it comes from the statement's own {@code returning} clause
     */
    void read(ResultSet row, boolean hasOwnClause) {
        try {
            if (returned++ == 0) {
                findColumns(row.getMetaData(), hasOwnClause);
            }
            if (!positions.isEmpty()) {
                readWholeKey(row);
            } else if (!lost) {
                ids.add(row.getBigDecimal(1).longValueExact());
            }
        } catch (SQLException | RuntimeException unreadable) {
            lost = true;
        }
    }

    private void findColumns(ResultSetMetaData result, boolean hasOwnClause) throws SQLException {
        List<Integer> found = new ArrayList<>();
        for (TableColumn column : plan.columns()) {
            found.add(hasOwnClause || !connection.isMysql() ? positionOf(column, result) : 0);
        }
        if (!found.contains(0)) {
            positions = found;
            return;
        }
        // Drivers that return nothing but the auto-increment value give it a name of their own.
        boolean onlyCounts = !hasOwnClause && !connection.returnsAnyColumn() && result.getColumnCount() == 1;
        // If some rows of a statement bring their own value, the generated ones follow no rule.
        lost |= !onlyCounts || counted != runs * plan.inserted().size();
    }

    /** Returns 0 if the column is not among those returned. */
    private static int positionOf(TableColumn column, ResultSetMetaData result) throws SQLException {
        for (int i = 1; i <= result.getColumnCount(); i++) {
            if (column.name().equalsIgnoreCase(result.getColumnLabel(i))) {
                return i;
            }
        }
        return 0;
    }

    private void readWholeKey(ResultSet row) throws SQLException {
        List<Object> parts = new ArrayList<>();
        for (int position : positions) {
            Object value = row.getObject(position);
            if (value == null) {
                return;
            }
            parts.add(value instanceof java.sql.Date date ? date.toLocalDate() : value);
        }
        known.add(parts);
    }

    /** Says that rows may have been inserted that the driver will not return. */
    void lose() {
        lost = true;
    }

    /** Tells the guard the keys that the driver has completed, when the last row has been read and before the commit. */
    void finish(Write write) {
        int rows = runs * plan.inserted().size();
        boolean onlyFirstIds = !lost && returned < rows && ids.size() == runs && connection.isMysql();
        long step = onlyFirstIds ? stepOfIds() : 0;
        for (long first : ids) {
            for (int row = 0; row < (onlyFirstIds ? plan.inserted().size() : 1); row++) {
                known.add(List.of(first + row * step));
            }
        }
        unsure = lost || (returned < rows && step < 1);
        teach(write);
    }

    /**
     * MariaDB's driver reports only the first id of a statement. The server reserves the ids of all the rows that a statement
     * lists in one step, so they follow the first at this distance. Returns 0 if it cannot be had.
     */
    private long stepOfIds() {
        try (Statement statement = connection.target().createStatement();
                ResultSet setting = statement.executeQuery("select @@auto_increment_increment from dual")) {
            return setting.next() ? setting.getLong(1) : 0;
        } catch (SQLException unknown) {
            return 0;
        }
    }
}
