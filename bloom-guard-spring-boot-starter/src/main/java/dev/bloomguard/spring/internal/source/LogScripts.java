package dev.bloomguard.spring.internal.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.bloomguard.spring.internal.dialect.BorrowedConnection;
import dev.bloomguard.spring.internal.dialect.LogDialect;
import dev.bloomguard.spring.internal.dialect.LoggedTable;
import dev.bloomguard.spring.internal.source.format.Column;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;

/** Writes the scripts that install and remove the key log, and knows which guards it can serve. */
public final class LogScripts {
    static final String NOT_PLAIN =
            "the key log serves only a query of plain columns from one table, with no condition";

    private LogScripts() {}

    /**
     * The script for these guards, with a part for each data source.
     *
     * @throws IllegalStateException if the log can serve none of them
     */
    public static String of(List<JdbcKeySource> sources, boolean removes) {
        StringBuilder notes = new StringBuilder();
        StringBuilder parts = new StringBuilder();
        Map<DataSource, List<JdbcKeySource>> databases =
                sources.stream().collect(groupingBy(JdbcKeySource::dataSource, LinkedHashMap::new, toList()));
        for (List<JdbcKeySource> guards : databases.values()) {
            parts.append(guards.get(0).<String>onConnection(connection -> part(connection, guards, removes, notes)));
        }
        if (parts.isEmpty()) {
            throw new IllegalStateException(
                    "The key log can serve no guard here. It needs one on a table in PostgreSQL, MySQL or MariaDB.\n"
                            + notes);
        }
        return "-- liquibase formatted sql\n" + notes + parts;
    }

    private static String part(
            BorrowedConnection connection, List<JdbcKeySource> guards, boolean removes, StringBuilder notes)
            throws SQLException {
        LogDialect log = connection.dialect().keyLog();
        if (log == null) {
            return "";
        }
        List<String> statements = removes
                ? log.removal(
                        connection,
                        guards.stream()
                                .map(guard -> log.tableOf(guard.scanQuery()))
                                .filter(Objects::nonNull)
                                .toList())
                : install(connection, log, guards, notes);
        String id = DigestUtils.md5DigestAsHex(statements.toString().getBytes(UTF_8))
                .substring(0, 8);
        String names = guards.stream().map(JdbcKeySource::guardName).toList().toString();
        return statements.isEmpty()
                ? ""
                : "\n"
                        + comment((removes ? "Removes" : "Installs") + " the key log in the database of the guards "
                                + names + ".")
                        + log.script("-- changeset bloom-guard:" + id, statements);
    }

    /** No statements if the log can serve none of the guards. The notes get a comment on each that is left out. */
    static List<String> install(
            BorrowedConnection connection, LogDialect log, List<JdbcKeySource> guards, StringBuilder notes)
            throws SQLException {
        Map<LoggedTable, List<Column>> tables = new LinkedHashMap<>();
        for (JdbcKeySource guard : guards) {
            LoggedTable table = log.tableOf(guard.scanQuery());
            List<Column> columns = table == null ? List.of() : guard.columns(connection);
            String why = table == null ? NOT_PLAIN : whyUnfit(columns);
            why = why != null || table == null ? why : log.whyUnfit(connection, table);
            if (table != null && why == null) {
                tables.put(table, columns);
            } else {
                notes.append(comment("Guard '" + guard.guardName() + "' is left out, because " + why + "."));
            }
        }
        return tables.isEmpty() ? List.of() : log.install(connection, tables);
    }

    /** A writer's settings may change how a date or a fraction is spelled, and an enum's labels may be renamed. */
    static @Nullable String whyUnfit(List<Column> columns) {
        for (Column column : columns) {
            boolean fits =
                    switch (column.kind()) {
                        case LONG, DECIMAL, UUID, BINARY, PADDED_BINARY -> true;
                        case TEXT, PADDED_TEXT -> column.typeName().matches(".*(char|text)\"?|uuid");
                        default -> false;
                    };
            if (!fits) {
                return "the key log holds only text, numbers, UUIDs and bytes, and column '" + column.label()
                        + "' has the type " + column.typeName();
            }
        }
        return null;
    }

    private static String comment(String text) {
        return "-- " + text.replaceAll("\\R", " ") + "\n";
    }
}
