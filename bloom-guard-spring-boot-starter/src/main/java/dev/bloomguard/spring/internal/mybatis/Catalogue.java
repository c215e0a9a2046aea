package dev.bloomguard.spring.internal.mybatis;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.spring.internal.mybatis.TableColumn.Filled;
import dev.bloomguard.spring.internal.mybatis.TableColumn.Holds;
import dev.bloomguard.spring.internal.sql.TableName;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The columns of the tables that guards watch. They are read on the writer's own connection, because a second one might
 * never come from a busy pool, and through the driver's metadata, which cannot spoil the writer's transaction.
 */
final class Catalogue {

    private static final Log LOG = LogFactory.getLog(Catalogue.class);
    private static final Pattern TEXT = Pattern.compile("(?i).*(char|text).*");
    private static final Pattern NUMBERS = Pattern.compile("(?i).*(int|serial|decimal|numeric|number).*");
    private static final Pattern NULL = Pattern.compile("(?i)null(::.*)?");

    private record Table(Server server, TableName name) {}

    /** Entries expire, because a migration may change a table while the application runs. */
    private final Cache<Table, Map<String, TableColumn>> tables = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofMinutes(1))
            .build();

    /** The columns by their plain names; none if the table cannot be told from the others. */
    Map<String, TableColumn> columnsOf(TableName name, Connection connection, Server server) {
        Table table = new Table(server, name);
        Map<String, TableColumn> columns = tables.getIfPresent(table);
        if (columns == null) {
            try {
                columns = read(name, connection, server);
            } catch (SQLException | RuntimeException failure) {
                LOG.debug("Cannot read the columns of " + name.name() + ": " + failure.getClass());
                columns = Map.of();
            }
            tables.put(table, columns);
        }
        return columns;
    }

    private static Map<String, TableColumn> read(TableName table, Connection connection, Server server)
            throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        String qualifier = table.qualifier().isEmpty() ? null : folded(table.qualifier(), database);
        String catalog = server.isMysql() && qualifier != null ? qualifier : connection.getCatalog();
        String schema = server.isMysql() ? null : qualifier != null ? qualifier : connection.getSchema();
        Map<String, TableColumn> columns = read(database, catalog, schema, folded(table.name(), database), server);
        if (columns.isEmpty()) {
            // The name may have been quoted, and then its case counts.
            columns = read(database, catalog, schema, table.name(), server);
        }
        // The table may lie further along the search path. If two schemas have it, their columns clash.
        return columns.isEmpty() && qualifier == null && schema != null
                ? read(database, catalog, null, folded(table.name(), database), server)
                : columns;
    }

    private static Map<String, TableColumn> read(
            DatabaseMetaData database, @Nullable String catalog, @Nullable String schema, String table, Server server)
            throws SQLException {
        Map<String, TableColumn> columns = new HashMap<>();
        try (ResultSet rows = database.getColumns(catalog, schema, table, "%")) {
            while (rows.next()) {
                // An underscore in the name matches any character, so other tables may be among the rows.
                if (table.equalsIgnoreCase(rows.getString("TABLE_NAME"))) {
                    TableColumn column = columnOf(rows, columns.size(), server);
                    if (columns.put(column.name().toLowerCase(Locale.ROOT), column) != null) {
                        return Map.of();
                    }
                }
            }
        }
        return Map.copyOf(columns);
    }

    private static TableColumn columnOf(ResultSet row, int position, Server server) throws SQLException {
        String name = row.getString("COLUMN_NAME");
        String type = Objects.requireNonNullElse(row.getString("TYPE_NAME"), "");
        if (TEXT.matcher(type).matches()) {
            return new TableColumn(name, position, Holds.TEXT, row.getInt("COLUMN_SIZE"), filledOf(row, server));
        }
        Holds holds = NUMBERS.matcher(type).matches() ? Holds.NUMBERS : Holds.OTHER;
        return new TableColumn(name, position, holds, row.getInt("DECIMAL_DIGITS"), filledOf(row, server));
    }

    private static Filled filledOf(ResultSet row, Server server) throws SQLException {
        boolean nullable = row.getInt("NULLABLE") == DatabaseMetaData.columnNullable;
        String fallback = row.getString("COLUMN_DEF");
        boolean hasDefault = fallback != null && !NULL.matcher(fallback).matches();
        if ("YES".equals(row.getString("IS_AUTOINCREMENT"))) {
            return Filled.AUTO_INCREMENT;
        }
        // MySQL also calls a column generated if its default is an expression.
        if ("YES".equals(row.getString("IS_GENERATEDCOLUMN")) && !(server.isMysql() && hasDefault)) {
            return Filled.ALWAYS;
        }
        return nullable && !hasDefault ? Filled.NEVER : Filled.BY_DEFAULT;
    }

    private static String folded(String name, DatabaseMetaData database) throws SQLException {
        if (database.storesUpperCaseIdentifiers()) {
            return name.toUpperCase(Locale.ROOT);
        }
        return database.storesLowerCaseIdentifiers() ? name.toLowerCase(Locale.ROOT) : name;
    }
}
