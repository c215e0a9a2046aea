package dev.bloomguard.spring.internal.catalog;

import dev.bloomguard.spring.internal.collation.Dialect;
import dev.bloomguard.spring.internal.sql.QueriedTables;
import dev.bloomguard.spring.internal.sql.QueryShape;
import dev.bloomguard.spring.internal.sql.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows a query into the views that it reads and the functions that it calls, to find one that uses the clock. */
final class ClockReaders {

    // Each of these selects the texts of the objects with a name and a qualifier, which may be empty.
    private static final String POSTGRESQL_VIEW = "select pg_get_viewdef(c.oid)"
            + " from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.relkind = 'v'"
            + " and lower(c.relname) = lower(?) and (lower(n.nspname) = lower(?) or pg_table_is_visible(c.oid))";

    private static final String POSTGRESQL_FUNCTION =
            "select case when p.prosrc = '' then pg_get_functiondef(p.oid) else p.prosrc end"
                    + " from pg_proc p join pg_namespace n on n.oid = p.pronamespace where n.nspname <> 'pg_catalog'"
                    + " and lower(p.proname) = lower(?)"
                    + " and (lower(n.nspname) = lower(?) or pg_function_is_visible(p.oid))";

    private static final String MYSQL_VIEW = "select view_definition from information_schema.views"
            + " where table_name = ? and table_schema = coalesce(nullif(?, ''), database())";

    private static final String MYSQL_FUNCTION = "select routine_definition from information_schema.routines"
            + " where routine_name = ? and routine_schema = coalesce(nullif(?, ''), database())";

    private static final String H2_VIEW = "select VIEW_DEFINITION from INFORMATION_SCHEMA.VIEWS"
            + " where lower(TABLE_NAME) = lower(?) and lower(?) in ('', lower(TABLE_SCHEMA))";

    private final Connection connection;
    private final Dialect dialect;
    private final Set<String> followed = new HashSet<>();

    private ClockReaders(Connection connection) throws SQLException {
        this.connection = connection;
        this.dialect = Dialect.of(connection.getMetaData());
    }

    /** The name of such a view or function. One whose text the server does not show is not found. */
    static Optional<String> behind(String query, Connection connection) throws SQLException {
        try {
            return Optional.ofNullable(new ClockReaders(connection).find(query));
        } catch (SQLException failure) {
            Catalog.rethrowIfTemporary(failure, connection);
            return Optional.empty();
        }
    }

    private @Nullable String find(String sql) throws SQLException {
        List<TableName> tables = QueriedTables.in(sql, dialect == Dialect.MYSQL);
        List<TableName> functions = new QueryShape(sql).unknownFunctions();
        return switch (dialect) {
            case POSTGRESQL -> findAmong(tables, POSTGRESQL_VIEW, functions, POSTGRESQL_FUNCTION);
            case MYSQL -> findAmong(tables, MYSQL_VIEW, functions, MYSQL_FUNCTION);
            case H2 -> findAmong(tables, H2_VIEW);
            case OTHER -> null;
        };
    }

    private @Nullable String findAmong(
            List<TableName> tables, String viewText, List<TableName> functions, String functionText)
            throws SQLException {
        String view = findAmong(tables, viewText);
        return view != null ? view : findAmong(functions, functionText);
    }

    private @Nullable String findAmong(List<TableName> names, String selectText) throws SQLException {
        for (TableName name : names) {
            List<String> values = List.of(name.name(), name.qualifier());
            for (String text : Definitions.select(
                    connection, selectText, values, row -> Objects.requireNonNullElse(row.getString(1), ""))) {
                if (new QueryShape(text).followsTheClock()) {
                    return name.plain();
                }
                // A function may call itself.
                String inner = followed.add(text) ? find(text) : null;
                if (inner != null) {
                    return inner;
                }
            }
        }
        return null;
    }
}
