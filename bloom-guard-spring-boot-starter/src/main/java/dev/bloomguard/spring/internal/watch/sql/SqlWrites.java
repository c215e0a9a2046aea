package dev.bloomguard.spring.internal.watch.sql;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a text of SQL may add to tables. Selects and deletes add nothing, and a plain insert or update is read. Any other
 * statement, such as an upsert or a joined update, is an {@linkplain TableWrite.Unknown unknown} write to each name in it.
 *
 * @param callsProcedure whether it runs code on the server, which may write any table
 * @param standsAlone whether there is only one statement, so that what the driver returns belongs to it
 */
public record SqlWrites(List<TableWrite> writes, boolean callsProcedure, boolean standsAlone) {

    private static final Pattern SELECT = Pattern.compile("\\s*+select\\b", Pattern.CASE_INSENSITIVE);

    /** In H2, a select can hold a write: {@code select * from final table (insert ...)}. */
    private static final Pattern NESTED_WRITE = Pattern.compile("table\\s*+\\(", Pattern.CASE_INSENSITIVE);

    private static final String[] CALLING = {"call", "exec", "execute", "do", "declare", "{"};
    private static final String[] HARMLESS =
            ("( with select values table show describe desc delete truncate drop set reset"
                            + " use lock unlock start commit rollback savepoint release analyze vacuum optimize grant revoke")
                    .split(" ", -1);

    /** A cheap test that spares most queries a full reading. */
    public static boolean isPlainSelect(String sql) {
        return SELECT.matcher(sql).lookingAt()
                && sql.indexOf(';') < 0
                && !NESTED_WRITE.matcher(sql).find();
    }

    /** MySQL and MariaDB have quotes and comments of their own, so the caller says whether the server is one. */
    public static SqlWrites of(String sql, boolean mysql) {
        List<Tokens> statements = Tokens.of(sql, mysql).split(";");
        statements.removeIf(Tokens::isEmpty);
        return new SqlWrites(
                statements.stream().flatMap(SqlWrites::read).toList(),
                statements.stream().anyMatch(SqlWrites::isCall),
                statements.size() == 1);
    }

    private static boolean isCall(Tokens statement) {
        boolean beginsTransaction = statement.size() == 1 || statement.is(1, "transaction", "work", "isolation");
        return statement.is(0, CALLING)
                || (statement.is(0, "begin") && !beginsTransaction)
                || (runsAnother(statement) && statement.has(CALLING));
    }

    /** MariaDB's {@code set statement ... for} runs the statement that follows it. */
    private static boolean runsAnother(Tokens statement) {
        return statement.is(0, "set") && statement.is(1, "statement");
    }

    private static Stream<TableWrite> read(Tokens statement) {
        TableWrite write = null;
        if (!holdsAWrite(statement) && !runsAnother(statement)) {
            if (statement.is(0, HARMLESS)) {
                return Stream.empty();
            }
            write = statement.is(0, "insert")
                    ? insert(statement.from(1).skipping("into"))
                    : statement.is(0, "update") ? update(statement.from(1)) : null;
        }
        return write != null
                ? Stream.of(write)
                : statement.names().stream().map(name -> new TableWrite.Unknown(new TableName("", name)));
    }

    /** Whether a write begins after the first word, as in a {@code with}. Before a parenthesis these are functions. */
    private static boolean holdsAWrite(Tokens statement) {
        for (int i = 1; i < statement.size(); i++) {
            boolean begins = statement.is(i, "insert", "replace", "merge")
                    ? statement.isName(i + 1)
                    : statement.is(i, "update") && !statement.is(i - 1, "for", "key");
            if (begins && !statement.is(i - 1, ".")) {
                return true;
            }
        }
        return false;
    }

    private static @Nullable TableWrite insert(Tokens target) {
        Tokens head = target.afterName().before("values", "value", "default", "select");
        Tokens body = target.afterName().from(head.size());
        Tokens listed = head.isEmpty() ? head : head.inParentheses();
        if (target.nameLength() == 0 || listed == null) {
            return null;
        }
        List<String> columns = listed.names();
        List<List<Value>> rows = new ArrayList<>();
        for (Tokens row : body.from(1).before("returning").split(",")) {
            List<Value> values = body.is(0, "default") && row.size() == 1 ? List.of() : row.values();
            // Each name but the last has a comma after it.
            boolean fits = values != null && (listed.isEmpty() || listed.size() == 2 * values.size() - 1);
            if (values == null || !fits || body.is(0, "select")) {
                // The tables that it selects from are not written.
                return new TableWrite.Unknown(target.table());
            }
            rows.add(values);
        }
        return new TableWrite.Insert(target.table(), columns, rows, body.has("returning"));
    }

    private static @Nullable TableWrite update(Tokens body) {
        Tokens target = body.before("set");
        if (!target.isAliasedName() || target.is(0, "ignore", "low_priority", "only") || body.has("from")) {
            return null;
        }
        List<String> ownNames = List.of("", target.name(), target.plain(target.size() - 1));
        Map<String, Value> assigned = new HashMap<>();
        for (Tokens one : body.after("set").before("where").split(",")) {
            boolean isOwn = one.isName(0) && ownNames.contains(one.plain(one.nameLength() - 3));
            // To MySQL and H2, "_rowid" is the integer primary key, whatever that is called.
            if (!isOwn
                    || !one.afterName().is(0, "=")
                    || one.name().startsWith("_rowid")
                    || assigned.put(one.name(), one.afterName().from(1).value()) != null) {
                return null;
            }
        }
        return new TableWrite.Update(target.table(), assigned, matchedBy(body.after("where"), true));
    }

    /**
     * Finds the terms {@code column = value} and {@code column in (values)} that every matching row must meet.
     *
     * @param outermost whether to look into parentheses, in which MyBatis-Plus puts a wrapper's conditions
     */
    static Map<String, Value> matchedBy(Tokens condition, boolean outermost) {
        Map<String, Value> matched = new HashMap<>();
        // Each of these either makes a term optional, or has an "and" that does not separate terms.
        if (condition.has("or", "xor", "|", "between", "case", "select")) {
            return matched;
        }
        for (Tokens term : condition.split("and")) {
            Tokens inner = term.inParentheses();
            Tokens rest = term.afterName();
            List<Value> choices = rest.is(0, "in") && !rest.from(2).has("select", "values", "with")
                    ? rest.from(1).values()
                    : null;
            if (inner != null && outermost) {
                matched.putAll(matchedBy(inner, false));
            } else if (term.isName(0) && (choices != null || (rest.is(0, "=") && rest.size() == 2))) {
                matched.put(
                        term.name(),
                        choices != null
                                ? new Value.OneOf(choices)
                                : rest.from(1).value());
            }
        }
        return matched;
    }
}
