package dev.bloomguard.spring.internal.jdbc;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a row into its key: the value of one column, or the list of the values of several. */
final class KeyReader {

    private final Column[] columns;

    KeyReader(List<Column> columns) {
        this.columns = columns.toArray(Column[]::new);
    }

    /** Null if any part is, since no lookup by equality finds such a row. */
    @Nullable
    Object read(ResultSet row) throws SQLException {
        if (columns.length == 1) {
            return columns[0].read(row);
        }
        Object[] parts = new Object[columns.length];
        for (int i = 0; i < parts.length; i++) {
            Object part = columns[i].read(row);
            if (part == null) {
                return null;
            }
            parts[i] = part;
        }
        return List.of(parts);
    }
}
