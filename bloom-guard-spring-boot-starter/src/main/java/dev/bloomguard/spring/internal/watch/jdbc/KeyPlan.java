package dev.bloomguard.spring.internal.watch.jdbc;

import dev.bloomguard.spring.internal.watch.catalog.TableColumn;
import dev.bloomguard.spring.internal.watch.catalog.TableColumn.Filled;
import dev.bloomguard.spring.internal.watch.sql.SqlWrites;
import dev.bloomguard.spring.internal.watch.sql.TableWrite;
import dev.bloomguard.spring.internal.watch.sql.Value;
import dev.bloomguard.spring.internal.watch.sql.Value.Unstated;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where one guard's keys stand in one statement, before its parameters are known. A key is a list with a value for each of
 * the columns.
 *
 * @param inserted the keys of the rows that it lists, of which the driver may tell the parts that the text does not
 * @param everyUpdateCounts for a guard that remembers misses. An update of any column may turn a miss into a hit, and only
 *     adding the row's key makes the guard forget that miss.
 */
record KeyPlan(
        WatchedGuard guard,
        List<TableColumn> columns,
        List<List<Value>> inserted,
        TableWrite.@Nullable Update update,
        boolean everyUpdateCounts,
        Doubt doubt) {

    /** Whether the statement may write keys that it does not show. */
    enum Doubt {
        NONE,
        UNLESS_READ_ONLY,
        ALWAYS
    }

    /** None if the statement cannot give the guard a new key. */
    static Stream<KeyPlan> allOf(WatchedGuard guard, SqlWrites statement, boolean everyUpdateCounts) {
        return Stream.concat(
                statement.callsProcedure() ? Stream.of(unsure(guard, Doubt.UNLESS_READ_ONLY)) : Stream.empty(),
                statement.writes().stream()
                        .map(write -> of(guard, write, everyUpdateCounts))
                        .filter(Objects::nonNull));
    }

    private static KeyPlan unsure(WatchedGuard guard, Doubt doubt) {
        return new KeyPlan(guard, List.of(), List.of(), null, false, doubt);
    }

    private static @Nullable KeyPlan of(WatchedGuard guard, TableWrite write, boolean everyUpdateCounts) {
        if (!guard.hasKeysIn(write.table().plain())) {
            return guard.hasKeysBehind(write.table().plain()) ? unsure(guard, Doubt.ALWAYS) : null;
        }
        List<TableColumn> columns = guard.columns();
        if (write instanceof TableWrite.Update update) {
            // A row that starts to meet the query's condition brings its old key in. A logical delete only takes one
            // out.
            boolean deletes = update.assigned().entrySet().stream()
                    .anyMatch(it -> it.getValue() instanceof Value.Literal flag
                            && guard.query().excludes(it.getKey(), flag.value()));
            if (deletes
                    || !(everyUpdateCounts
                            || update.assigned().keySet().stream().anyMatch(guard.query()::dependsOn))) {
                return null;
            }
            if (!columns.isEmpty()) {
                return new KeyPlan(guard, columns, List.of(), update, everyUpdateCounts, Doubt.NONE);
            }
        } else if (write instanceof TableWrite.Insert insert && !columns.isEmpty()) {
            int width = guard.facts() == null ? 0 : guard.facts().columns().size();
            List<List<Value>> keys = insert.rows().stream()
                    .map(row -> columns.stream()
                            .map(it -> valueOf(it, row, insert, width))
                            .toList())
                    .toList();
            return new KeyPlan(guard, columns, keys, null, false, Doubt.NONE);
        }
        return unsure(guard, Doubt.ALWAYS);
    }

    private static Value valueOf(TableColumn column, List<Value> row, TableWrite.Insert insert, int width) {
        boolean listsEveryColumn = insert.columns().isEmpty() && !row.isEmpty();
        // A shorter row may leave out invisible columns, and then the positions are not certain.
        if (listsEveryColumn && row.size() != width) {
            return Unstated.COMPUTED;
        }
        int index = listsEveryColumn
                ? column.position()
                : insert.columns().indexOf(column.name().toLowerCase(Locale.ROOT));
        Value value = index >= 0 ? row.get(index) : Unstated.DEFAULT;
        return value == Unstated.DEFAULT && column.filled() == Filled.NEVER ? new Value.Literal(null) : value;
    }

    /** Whether the database may decide a part of an inserted key, so that the driver should be asked for it. */
    boolean mayNeedTheDriver() {
        return inserted.stream().anyMatch(key -> key.stream().anyMatch(Unstated.class::isInstance))
                || (!inserted.isEmpty() && columns.stream().anyMatch(it -> it.filled() == Filled.AUTO_INCREMENT));
    }
}
