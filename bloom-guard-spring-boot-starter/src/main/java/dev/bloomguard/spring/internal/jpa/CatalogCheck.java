package dev.bloomguard.spring.internal.jpa;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hibernate.type.SqlTypes;
import org.jspecify.annotations.Nullable;

/**
 * Asks the database's catalog whether the database itself makes keys that Hibernate never sees: behind a view, in a
 * computed column, through a foreign key or in a trigger. The mapping cannot tell.
 */
final class CatalogCheck {

    private static final int PING_SECONDS = 5;
    private static final Pattern NOT_A_TABLE = Pattern.compile("(?i).*(view|foreign).*");

    private final String guardName;
    private final EntityKey key;
    private final KeyTable keyTable;

    CatalogCheck(String guardName, EntityKey key, KeyTable keyTable) {
        this.guardName = guardName;
        this.key = key;
        this.keyTable = keyTable;
    }

    /** A table as the catalog spells it. */
    private record Listed(
            @Nullable String catalog, @Nullable String schema, String name, String type) {}

    /** Returns the cause and the way out, or nothing if Hibernate's reports can be relied on. */
    Optional<String> findUnseenWriter(Connection connection) throws SQLException {
        try {
            return readCatalog(connection);
        } catch (SQLException failure) {
            if (failure instanceof SQLTransientException || !connection.isValid(PING_SECONDS)) {
                throw failure;
            }
            // A proxy or a compatible server may have no such catalog, and would fail in the same way every time.
            return Optional.of(
                    explain("the database's catalog cannot be read (SQL state " + failure.getSQLState() + ")"));
        }
    }

    private Optional<String> readCatalog(Connection connection) throws SQLException {
        Map<String, Integer> lengths = new HashMap<>();
        for (String table : key.tables()) {
            Listed listed = find(connection, table);
            String cause = listed == null
                    ? "the database's catalog does not list " + table
                    : examine(connection, listed, lengths);
            if (cause != null) {
                return Optional.of(explain(cause));
            }
        }
        keyTable.checked(lengths);
        return Optional.empty();
    }

    private String explain(String cause) {
        return "Guard '" + guardName + "' cannot learn every " + key + " from Hibernate: " + cause
                + ". It confirms absent keys with the database instead; set bloom-guard.guards." + guardName
                + ".sharing=database to say that this is intended.";
    }

    private @Nullable String examine(Connection connection, Listed table, Map<String, Integer> lengths)
            throws SQLException {
        if (NOT_A_TABLE.matcher(table.type()).matches()) {
            return table.name() + " is a " + table.type().toLowerCase(Locale.ROOT)
                    + ", whose rows are written in other tables";
        }
        boolean mysql = connection.getMetaData().getDatabaseProductName().equals("MySQL");
        try (ResultSet column =
                connection.getMetaData().getColumns(table.catalog(), table.schema(), table.name(), "%")) {
            while (column.next()) {
                // The table's name is a pattern here, in which an underscore matches anything.
                boolean ours = table.name().equals(column.getString("TABLE_NAME"));
                String name = column.getString("COLUMN_NAME");
                for (MappedColumn mapped : key.mappedColumns()) {
                    if (ours && mapped.name().equalsIgnoreCase(name)) {
                        String cause = examine(column, mapped, mysql, lengths);
                        if (cause != null) {
                            return cause;
                        }
                    }
                }
            }
        }
        String trigger = Triggers.writerOf(connection, table.name(), key.mappedColumns());
        return trigger != null ? "the trigger " + trigger + " may write it" : findCascade(connection, table);
    }

    private @Nullable String findCascade(Connection connection, Listed table) throws SQLException {
        try (ResultSet reference =
                connection.getMetaData().getImportedKeys(table.catalog(), table.schema(), table.name())) {
            while (reference.next()) {
                String parent = reference.getString("PKTABLE_NAME");
                String column = reference.getString("FKCOLUMN_NAME");
                if (reference.getInt("UPDATE_RULE") == DatabaseMetaData.importedKeyCascade
                        && keyTable.columns().contains(column.toLowerCase(Locale.ROOT))) {
                    return "an update of " + parent + " cascades to " + column;
                }
            }
        }
        return null;
    }

    private static @Nullable String examine(
            ResultSet column, MappedColumn mapped, boolean mysql, Map<String, Integer> lengths) throws SQLException {
        boolean text = SqlTypes.isCharacterType(column.getInt("DATA_TYPE"));
        int length = column.getInt("COLUMN_SIZE");
        if (text && length > 0) {
            lengths.merge(mapped.name(), length, Math::min);
        }
        if (mapped.holder() == null) {
            return null;
        }
        if (isYes(column, "IS_AUTOINCREMENT")) {
            return mapped.isGenerated() ? null : "the database numbers " + mapped.name() + ", which lacks @Generated";
        }
        // MySQL also calls a column generated if its default is an expression.
        boolean computed = isYes(column, "IS_GENERATEDCOLUMN") && !(mysql && column.getString("COLUMN_DEF") != null);
        return computed && !mapped.isGeneratedOnUpdate()
                ? "the database computes " + mapped.name() + " in updates too, and Hibernate reads it back only with"
                        + " @Generated(event = {INSERT, UPDATE})"
                : null;
    }

    /** Older drivers lack the last columns of the standard. */
    private static boolean isYes(ResultSet column, String label) throws SQLException {
        ResultSetMetaData labels = column.getMetaData();
        for (int i = 1; i <= labels.getColumnCount(); i++) {
            if (label.equalsIgnoreCase(labels.getColumnLabel(i))) {
                return "YES".equalsIgnoreCase(column.getString(i));
            }
        }
        return false;
    }

    /** Finds the table that a name in SQL means. A server may store an unquoted name in either case. */
    private static @Nullable Listed find(Connection connection, String sqlName) throws SQLException {
        DatabaseMetaData catalog = connection.getMetaData();
        List<String> parts = Stream.of(sqlName.split("\\.", -1))
                .map(part -> part.replaceAll("[\"`\\[\\]]", ""))
                .toList();
        String name = parts.get(parts.size() - 1);
        String qualifier = parts.size() > 1 ? parts.get(parts.size() - 2) : null;
        boolean hasSchemas = catalog.supportsSchemasInTableDefinitions();
        String database = qualifier != null && !hasSchemas ? qualifier : connection.getCatalog();
        String schema = qualifier != null ? qualifier : connection.getSchema();
        List<Listed> found = new ArrayList<>();
        for (String spelling :
                new LinkedHashSet<>(List.of(name, name.toLowerCase(Locale.ROOT), name.toUpperCase(Locale.ROOT)))) {
            try (ResultSet table = catalog.getTables(database, null, spelling, null)) {
                while (table.next()) {
                    found.add(new Listed(
                            table.getString("TABLE_CAT"),
                            table.getString("TABLE_SCHEM"),
                            table.getString("TABLE_NAME"),
                            String.valueOf(table.getString("TABLE_TYPE"))));
                }
            }
        }
        found.removeIf(table -> !table.name().equalsIgnoreCase(name));
        // A name that is not in the current schema may be further along the search path.
        return found.stream()
                .filter(table -> schema != null && schema.equalsIgnoreCase(table.schema()))
                .findFirst()
                .orElse(found.isEmpty() ? null : found.get(0));
    }
}
