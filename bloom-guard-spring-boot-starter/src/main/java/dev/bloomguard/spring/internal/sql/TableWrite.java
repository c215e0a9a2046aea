package dev.bloomguard.spring.internal.sql;

import java.util.Collection;
import java.util.List;
import java.util.Map;

/** What one statement does to one table, if it may give it a new key. Column names are {@link SqlNames plain}. */
public sealed interface TableWrite {

    TableName table();

    /**
     * An insert, an upsert or a {@code replace}.
     *
     * @param columns empty if the rows list every column, in the table's order
     * @param rows a row that is shorter than the columns leaves the rest to their defaults
     * @param fromQuery whether each of the rows stands for any number of rows that a query selects
     * @param maySkipRows whether a row may be ignored, or may update another one instead
     * @param onConflict what an upsert assigns to the row that is in the way
     * @param returnsRows whether it has a {@code returning} clause
     */
    record Insert(
            TableName table,
            List<String> columns,
            List<List<Value>> rows,
            boolean fromQuery,
            boolean maySkipRows,
            Map<String, Value> onConflict,
            boolean returnsRows)
            implements TableWrite {}

    /**
     * An update.
     *
     * @param matched the values that its condition requires of columns, as {@code where id = ?} does
     */
    record Update(TableName table, Map<String, Value> assigned, Map<String, Value> matched) implements TableWrite {

        /** Whether it may change one of these columns. */
        public boolean changesAny(Collection<String> columns) {
            return columns.stream()
                    .map(column -> assigned.getOrDefault(column, Value.Unstated.UNCHANGED))
                    .anyMatch(value -> value != Value.Unstated.UNCHANGED);
        }
    }

    /** A statement that is not understood, and may write anything to the table. */
    record Unknown(TableName table) implements TableWrite {}
}
