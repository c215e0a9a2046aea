package dev.bloomguard.spring.internal.mapping.table;

import static java.util.stream.Collectors.joining;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table and its columns as an annotation names them. A name in quotes is taken as it is. Any other is looked up in the
 * database's catalog, so {@code order}, {@code ShortCode} and {@code short code} all work without quotes.
 *
 * @param table the table's name, after its schema's if it has one
 */
record TableNames(List<String> table, List<String> columns) {
    private static final String QUOTED = "\"(?:[^\"]|\"\")+\"|`(?:[^`]|``)+`|\\[[^]]+]";
    private static final Pattern PART = Pattern.compile(QUOTED + "|[^.]+");
    private static final int MOST_LISTED = 5;

    /** @param problem the first name that the catalog lacks, with the near ones; or null */
    record Spelling(String query, @Nullable String problem) {}

    static TableNames of(String table, String[] columns) {
        List<String> parts =
                PART.matcher(table.strip()).results().map(MatchResult::group).toList();
        if (parts.size() > 2 || !String.join(".", parts).equals(table.strip())) {
            throw new IllegalArgumentException(
                    "'" + table + "' is not the name of a table. Write it as link, or with its schema as shop.link.");
        }
        return new TableNames(
                parts, List.of(columns).stream().map(String::strip).toList());
    }

    /** The query for a database that cannot be asked how it spells and quotes the names. */
    String asWritten() {
        return select(
                table.stream().map(TableNames::asWritten).toList(),
                columns.stream().map(TableNames::asWritten).toList());
    }

    private static String asWritten(String name) {
        return name.matches(QUOTED + "|[\\p{L}_][\\p{L}\\d_$]*") ? name : quoted(name, "\"");
    }

    /** The alias keeps a column such as {@code user} from being read as a function. */
    private static String select(List<String> table, List<String> columns) {
        return columns.stream().collect(joining(", k.", "select k.", " from " + String.join(".", table) + " k"));
    }

    /** A name that the catalog lacks is spelled as SQL would read it, since it may be a synonym, or be created later. */
    Spelling spellFor(Connection connection) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        // What MySQL calls a schema, its drivers call a catalog.
        boolean hasSchemas = database.supportsSchemasInDataManipulation();
        String catalog = connection.getCatalog();
        String schema = hasSchemas ? connection.getSchema() : null;
        List<String> problems = new ArrayList<>();
        List<String> path = new ArrayList<>();
        if (table.size() == 2) {
            List<String> schemas = names(hasSchemas ? database.getSchemas() : database.getCatalogs(), 1, null);
            path.add(choose(database, table.get(0), schemas, "There is no schema", problems));
            schema = hasSchemas ? path.get(0) : null;
            catalog = hasSchemas ? catalog : path.get(0);
        }
        List<String> tables = names(database.getTables(catalog, schema, "%", kindsOfTable(database)), 3, null);
        String name = choose(database, table.get(table.size() - 1), tables, "There is no table", problems);
        path.add(name);
        List<String> known = names(database.getColumns(catalog, schema, name, "%"), 4, name);
        String quote = database.getIdentifierQuoteString().strip();
        List<String> keys = new ArrayList<>();
        for (String column : columns) {
            keys.add(quoted(choose(database, column, known, "The table " + name + " has no column", problems), quote));
        }
        return new Spelling(
                select(path.stream().map(part -> quoted(part, quote)).toList(), keys),
                problems.isEmpty() ? null : problems.get(0));
    }

    private static String[] kindsOfTable(DatabaseMetaData database) throws SQLException {
        return names(database.getTableTypes(), 1, null).stream()
                .filter(kind -> !kind.matches(".*(INDEX|SEQUENCE|TYPE).*"))
                .toArray(String[]::new);
    }

    /** @param table the table whose rows count, because the catalog takes an underscore in its name for a wildcard */
    private static List<String> names(ResultSet rows, int column, @Nullable String table) throws SQLException {
        try (rows) {
            List<String> names = new ArrayList<>();
            while (rows.next()) {
                if (table == null || table.equals(rows.getString("TABLE_NAME"))) {
                    names.add(rows.getString(column));
                }
            }
            return names;
        }
    }

    private static String choose(
            DatabaseMetaData database, String written, List<String> known, String lacks, List<String> problems)
            throws SQLException {
        String name = written;
        if (written.matches(QUOTED)) {
            String quote = written.substring(written.length() - 1);
            name = written.substring(1, written.length() - 1).replace(quote + quote, quote);
        } else if (database.storesUpperCaseIdentifiers()) {
            name = written.toUpperCase(Locale.ROOT);
        } else if (database.storesLowerCaseIdentifiers()) {
            name = written.toLowerCase(Locale.ROOT);
        }
        if (known.contains(name) && known.contains(written) && !name.equals(written)) {
            throw new IllegalArgumentException(
                    "The database has both " + name + " and " + written + ". Put the one that you mean in quotes.");
        }
        if (known.contains(name)) {
            return name;
        }
        List<String> alike =
                known.stream().filter(written::equalsIgnoreCase).distinct().toList();
        if (alike.size() == 1 || alike.contains(written)) {
            return alike.size() == 1 ? alike.get(0) : written;
        }
        List<String> near = known.stream()
                .distinct()
                .sorted(Comparator.comparingInt(other -> edits(written, other)))
                .limit(MOST_LISTED)
                .toList();
        problems.add(lacks + " '" + written + "'." + (near.isEmpty() ? "" : " The nearest names are " + near + "."));
        return name;
    }

    /** The Levenshtein distance, whatever the case. */
    private static int edits(String one, String other) {
        int[] row = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 0; i < one.length(); i++) {
            int[] above = row.clone();
            row[0] = i + 1;
            for (int j = 0; j < other.length(); j++) {
                int replace = above[j] + (one.regionMatches(true, i, other, j, 1) ? 0 : 1);
                row[j + 1] = Math.min(replace, Math.min(row[j], above[j + 1]) + 1);
            }
        }
        return row[other.length()];
    }

    private static String quoted(String name, String quote) {
        return quote + name.replace(quote, quote + quote) + quote;
    }
}
