package dev.bloomguard.spring.internal.catalog;

import dev.bloomguard.spring.internal.collation.Dialect;
import dev.bloomguard.spring.internal.sql.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/**
 * Reads the SQL behind a name. A table and a function of the server's own have no text, and a name that is overloaded has
 * several. A text that exists but cannot be read is {@link #HIDDEN}.
 */
final class SourceTexts {

    /** MySQL gives just this for a view that the user may not read. */
    static final String HIDDEN = "";

    // Each of these selects the texts of the objects with a name and a qualifier, which may be empty.

    /** A foreign table may be a view on its own server. Its text is null. */
    private static final String POSTGRESQL_VIEW = "select pg_get_viewdef(c.oid)"
            + " from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.relkind in ('v', 'f')"
            + " and lower(c.relname) = lower(?) and (lower(n.nspname) = lower(?) or pg_table_is_visible(c.oid))";

    /** Of a function in another language, only the declaration that it is immutable can be read. It is believed. */
    private static final String POSTGRESQL_FUNCTION = "select case when l.lanname not in ('sql', 'plpgsql') then null"
            + " when p.prosrc = '' then pg_get_functiondef(p.oid) else p.prosrc end"
            + " from pg_proc p join pg_namespace n on n.oid = p.pronamespace join pg_language l on l.oid = p.prolang"
            + " where n.nspname <> 'pg_catalog' and (l.lanname in ('sql', 'plpgsql') or p.provolatile <> 'i')"
            + " and lower(p.proname) = lower(?) and (lower(n.nspname) = lower(?) or pg_function_is_visible(p.oid))";

    private static final String MYSQL_VIEW = "select view_definition from information_schema.views"
            + " where table_name = ? and table_schema = coalesce(nullif(?, ''), database())";

    private static final String MYSQL_FUNCTION = "select routine_definition from information_schema.routines"
            + " where routine_name = ? and routine_schema = coalesce(nullif(?, ''), database())";

    private static final String H2_VIEW = "select VIEW_DEFINITION from INFORMATION_SCHEMA.VIEWS"
            + " where lower(TABLE_NAME) = lower(?) and lower(?) in ('', lower(TABLE_SCHEMA))";

    /** H2's functions are written in Java. */
    private static final String H2_FUNCTION = "select null from INFORMATION_SCHEMA.ROUTINES"
            + " where lower(ROUTINE_NAME) = lower(?) and lower(?) in ('', lower(ROUTINE_SCHEMA))";

    private final Connection connection;
    private final Dialect dialect;
    private final Catalog catalog;

    SourceTexts(Connection connection) throws SQLException {
        this.connection = connection;
        this.dialect = Dialect.of(connection.getMetaData());
        this.catalog = new Catalog(connection);
    }

    boolean isMysql() {
        return catalog.isMysql();
    }

    /** PostgreSQL lists every view. Elsewhere an unlisted name may be one, such as a view behind another on MySQL. */
    List<String> ofTable(TableName table) throws SQLException {
        if (catalog.isTable(table)) {
            return List.of();
        }
        return switch (dialect) {
            case POSTGRESQL -> select(POSTGRESQL_VIEW, table);
            case MYSQL -> orHidden(select(MYSQL_VIEW, table));
            case H2 -> orHidden(select(H2_VIEW, table));
            case OTHER -> List.of(HIDDEN);
        };
    }

    /** @param caller the SQL that calls it */
    List<String> ofFunction(TableName function, String caller) throws SQLException {
        return switch (dialect) {
            case POSTGRESQL -> select(POSTGRESQL_FUNCTION, function);
            case MYSQL -> {
                // A function that a view calls may be unlisted. The view's text quotes it, unlike a built-in one.
                List<String> texts = select(MYSQL_FUNCTION, function);
                yield caller.contains("`" + function.name() + "`(") ? orHidden(texts) : texts;
            }
            case H2 -> select(H2_FUNCTION, function);
            case OTHER -> List.of(HIDDEN);
        };
    }

    private static List<String> orHidden(List<String> texts) {
        return texts.isEmpty() ? List.of(HIDDEN) : texts;
    }

    private List<String> select(String sql, TableName name) throws SQLException {
        return Definitions.select(
                connection,
                sql,
                List.of(name.name(), name.qualifier()),
                row -> Objects.requireNonNullElse(row.getString(1), HIDDEN));
    }
}
