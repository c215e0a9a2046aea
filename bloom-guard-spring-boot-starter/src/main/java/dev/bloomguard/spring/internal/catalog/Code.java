package dev.bloomguard.spring.internal.catalog;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Objects;

/**
 * SQL that runs as part of a guard's query: the query itself, or a view, a function or a computed column behind it.
 *
 * @param sql empty if it cannot be read, which is just what MySQL gives a user who may not read a view
 */
record Code(String name, String sql, boolean isFunction) {

    static Code hidden(String name) {
        return new Code(name, "", false);
    }

    /** Reads a name and a text, which may be null. */
    static Code of(ResultSet row, boolean isFunction) throws SQLException {
        return new Code(
                row.getString(1).toLowerCase(Locale.ROOT),
                Objects.requireNonNullElse(row.getString(2), ""),
                isFunction);
    }

    boolean isHidden() {
        return sql.isEmpty();
    }
}
