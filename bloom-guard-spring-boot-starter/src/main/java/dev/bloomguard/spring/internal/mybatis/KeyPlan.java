package dev.bloomguard.spring.internal.mybatis;

import dev.bloomguard.spring.internal.access.LearningGuards.Learning;
import dev.bloomguard.spring.internal.catalog.TableColumn;
import dev.bloomguard.spring.internal.catalog.TableColumn.Filled;
import dev.bloomguard.spring.internal.sql.QueriedColumns;
import dev.bloomguard.spring.internal.sql.TableWrite;
import dev.bloomguard.spring.internal.sql.Value;
import dev.bloomguard.spring.internal.sql.Value.Unstated;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where one guard's keys stand in one statement, before its parameters are known. A key is a list with a value for each
 * of the columns.
 *
 * @param inserted the keys of the rows that it lists, of which the driver may tell the parts that the text does not
 * @param selected the keys of the rows that it inserts from a query
 * @param changed the keys of the rows that it updates
 * @param doubt whether it may write keys besides these
 * @param maySkipRows whether fewer rows may be inserted than it lists
 */
record KeyPlan(
        Learning<TableKeys> target,
        List<TableColumn> columns,
        List<List<Value>> inserted,
        List<List<Value>> selected,
        List<List<Value>> changed,
        Doubt doubt,
        boolean maySkipRows) {

    enum Doubt {
        NONE,
        /** For what only the application can know: what its procedure does, or how its query computes a key. */
        UNLESS_ANNOUNCED,
        ALWAYS
    }

    static KeyPlan unsure(Learning<TableKeys> target, Doubt doubt) {
        return new KeyPlan(target, List.of(), List.of(), List.of(), List.of(), doubt, false);
    }

    /** Returns null if the statement cannot give the guard a new key. */
    static @Nullable KeyPlan of(Learning<TableKeys> target, TableWrite write, Map<String, TableColumn> table) {
        if (table.isEmpty()) {
            // Without the table's columns, it is not known whether the database computes or cuts the key.
            return unsure(target, Doubt.ALWAYS);
        }
        QueriedColumns queried = target.keys().queried();
        List<TableColumn> columns = queried.columns().stream()
                .map(name -> table.getOrDefault(name, TableColumn.unknown(name)))
                .toList();
        if (write instanceof TableWrite.Update update) {
            return ofUpdate(target, columns, update, table);
        }
        if (!(write instanceof TableWrite.Insert insert)) {
            return unsure(target, Doubt.ALWAYS);
        }
        if (columns.isEmpty()) {
            return unsure(target, insert.fromQuery() ? Doubt.ALWAYS : Doubt.UNLESS_ANNOUNCED);
        }
        return ofInsert(target, columns, insert, table);
    }

    private static @Nullable KeyPlan ofUpdate(
            Learning<TableKeys> target,
            List<TableColumn> columns,
            TableWrite.Update update,
            Map<String, TableColumn> table) {
        QueriedColumns queried = target.keys().queried();
        if (recomputes(queried, table)) {
            return unsure(target, Doubt.ALWAYS);
        }
        if (!update.changesAny(
                update.assigned().keySet().stream().filter(queried::dependsOn).toList())) {
            return null;
        }
        if (columns.isEmpty()) {
            return unsure(target, Doubt.UNLESS_ANNOUNCED);
        }
        List<Value> key = changedKey(
                queried, update, name -> update.matched().getOrDefault(name, Unstated.COMPUTED), Function.identity());
        return key == null ? null : new KeyPlan(target, columns, List.of(), List.of(), List.of(key), Doubt.NONE, false);
    }

    private static KeyPlan ofInsert(
            Learning<TableKeys> target,
            List<TableColumn> columns,
            TableWrite.Insert insert,
            Map<String, TableColumn> table) {
        QueriedColumns queried = target.keys().queried();
        var onConflict = new TableWrite.Update(insert.table(), insert.onConflict(), Map.of());
        List<List<Value>> inserted = new ArrayList<>();
        List<List<Value>> selected = new ArrayList<>();
        List<List<Value>> changed = new ArrayList<>();
        for (List<Value> row : insert.rows()) {
            Function<String, Value> given = name -> valueOf(name, row, insert, table);
            (insert.fromQuery() ? selected : inserted)
                    .add(queried.columns().stream().map(given).toList());
            if (!insert.onConflict().isEmpty()) {
                // The row in the way may have been hit through another unique index, so its own key is not known.
                List<Value> key = changedKey(
                        queried,
                        onConflict,
                        name -> Unstated.COMPUTED,
                        value -> value instanceof Value.Proposed proposed ? given.apply(proposed.column()) : value);
                if (key != null) {
                    changed.add(key);
                }
            }
        }
        Doubt doubt = !insert.onConflict().isEmpty() && recomputes(queried, table) ? Doubt.ALWAYS : Doubt.NONE;
        return new KeyPlan(target, columns, inserted, selected, changed, doubt, insert.maySkipRows());
    }

    /** The catalog does not say from which columns a generated one is computed, so any update may change it. */
    private static boolean recomputes(QueriedColumns queried, Map<String, TableColumn> table) {
        return table.entrySet().stream()
                .anyMatch(column -> column.getValue().filled() == Filled.ALWAYS && queried.dependsOn(column.getKey()));
    }

    /**
     * The key of an updated row, or null if the guard knows it already.
     *
     * @param before what a column held before the update
     */
    private static @Nullable List<Value> changedKey(
            QueriedColumns queried,
            TableWrite.Update update,
            Function<String, Value> before,
            Function<Value, Value> resolve) {
        // A row that starts to meet the query's condition brings its old key in.
        boolean mayBringIn = update.changesAny(queried.conditions().stream()
                .filter(name -> !queried.columns().contains(name))
                .toList());
        if (!mayBringIn && !update.changesAny(queried.columns())) {
            return null;
        }
        boolean oldValuesCount = mayBringIn || queried.columns().size() > 1;
        List<Value> key = new ArrayList<>();
        for (String name : queried.columns()) {
            Value old = oldValuesCount ? before.apply(name) : new Value.OneOf(List.of());
            Value assigned = update.assigned().getOrDefault(name, Unstated.UNCHANGED);
            key.add(replaced(assigned, value -> value == Unstated.UNCHANGED ? old : resolve.apply(value)));
        }
        return key;
    }

    private static Value replaced(Value value, Function<Value, Value> replacement) {
        return value instanceof Value.OneOf several
                ? new Value.OneOf(several.choices().stream()
                        .map(choice -> replaced(choice, replacement))
                        .toList())
                : replacement.apply(value);
    }

    private static Value valueOf(
            String name, List<Value> row, TableWrite.Insert insert, Map<String, TableColumn> table) {
        TableColumn column = table.getOrDefault(name, TableColumn.unknown(name));
        boolean listsEveryColumn = insert.columns().isEmpty() && !row.isEmpty();
        // A shorter row may leave out invisible columns, and then the positions are not certain.
        if (listsEveryColumn && (column.position() < 0 || row.size() != table.size())) {
            return Unstated.COMPUTED;
        }
        int index = listsEveryColumn ? column.position() : insert.columns().indexOf(name);
        Value value = index >= 0 && index < row.size() ? row.get(index) : Unstated.DEFAULT;
        return value == Unstated.DEFAULT && column.filled() == Filled.NEVER ? new Value.Literal(null) : value;
    }

    /** Whether the database may decide a part of an inserted key, so that the driver should be asked for it. */
    boolean mayNeedTheDriver(Server server) {
        for (List<Value> key : inserted) {
            for (int i = 0; i < key.size(); i++) {
                Value part = key.get(i);
                boolean given = part instanceof Value.Parameter || part instanceof Value.Literal;
                if (!given || columns.get(i).mayReplace(null, server.isMysql())) {
                    return true;
                }
            }
        }
        return false;
    }
}
