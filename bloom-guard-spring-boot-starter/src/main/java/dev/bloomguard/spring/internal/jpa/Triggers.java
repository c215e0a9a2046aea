package dev.bloomguard.spring.internal.jpa;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the triggers of PostgreSQL, MySQL, MariaDB and H2, to find one that may store a key. */
final class Triggers {

    /** Each query gives a trigger's name, its table, whether it fires on updates, and its body if that can be read. */
    private static final String POSTGRESQL = "select t.tgname, c.relname, (t.tgtype & 16) <> 0, p.prosrc"
            + " from pg_trigger t join pg_class c on c.oid = t.tgrelid join pg_proc p on p.oid = t.tgfoid"
            + " where not t.tgisinternal and t.tgenabled <> 'D'";

    private static final String MYSQL = "select trigger_name, event_object_table, event_manipulation = 'UPDATE',"
            + " action_statement from information_schema.triggers where trigger_schema = database()";

    /** H2's triggers are Java classes. Only one that runs before a row is written can change that row. */
    private static final String H2 = "select TRIGGER_NAME, EVENT_OBJECT_TABLE, EVENT_MANIPULATION = 'UPDATE', null"
            + " from INFORMATION_SCHEMA.TRIGGERS"
            + " where ACTION_TIMING <> 'AFTER' and ACTION_ORIENTATION = 'ROW' and EVENT_MANIPULATION <> 'DELETE'";

    private static final Map<String, String> QUERIES =
            Map.of("PostgreSQL", POSTGRESQL, "MySQL", MYSQL, "MariaDB", MYSQL, "H2", H2);

    /** The words after which {@code new.sku = 'a'} compares. Anywhere else it assigns. */
    private static final String NOT_IN_CONDITION = "(?<!\\b(?:if|elsif|elseif|and|or|not|when|where)\\s{1,80})(?<!\\()";

    private Triggers() {}

    /** The name of a trigger that may store a value in one of the columns which Hibernate does not read back, or null. */
    static @Nullable String writerOf(Connection connection, String table, List<MappedColumn> key) throws SQLException {
        String query = QUERIES.get(connection.getMetaData().getDatabaseProductName());
        if (query == null) {
            return null;
        }
        try (Statement statement = connection.createStatement();
                ResultSet trigger = statement.executeQuery(query)) {
            while (trigger.next()) {
                boolean onTable = table.equalsIgnoreCase(trigger.getString(2));
                boolean onUpdate = trigger.getBoolean(3);
                String body = trigger.getString(4);
                for (MappedColumn column : key) {
                    boolean readBack = onUpdate ? column.isGeneratedOnUpdate() : column.isGenerated();
                    if ((onTable && !readBack && (body == null || assigns(body, column.name())))
                            || (body != null && writes(body, table, column.name()))) {
                        return trigger.getString(1);
                    }
                }
            }
        }
        return null;
    }

    private static boolean assigns(String body, String column) {
        String field = "\\bnew\\." + name(column);
        return finds(body, NOT_IN_CONDITION + field + "\\s*:?=|\\binto\\s+(?:strict\\s+)?" + field);
    }

    private static boolean writes(String body, String table, String column) {
        String target = "\\s+(?:[\\w\"`]+\\.)?" + name(table);
        return finds(body, "\\b(?:insert|replace|merge)(?:\\s+ignore)?(?:\\s+into)?" + target)
                || finds(
                        body,
                        "\\bupdate" + target + "[^;]*?\\bset\\b(?:(?!\\bwhere\\b)[^;])*?(?<!\\w)" + name(column)
                                + "\\s*=");
    }

    private static String name(String name) {
        return "[\"`]?" + Pattern.quote(name) + "(?!\\w)[\"`]?";
    }

    private static boolean finds(String body, String pattern) {
        return Pattern.compile(pattern, Pattern.CASE_INSENSITIVE).matcher(body).find();
    }
}
