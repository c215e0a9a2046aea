package dev.bloomguard.spring.internal.sql;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What a text of SQL may add to tables. Selects and deletes add nothing. A statement that is not understood counts as
 * an {@link TableWrite.Unknown unknown} write to every name in it. What triggers and functions do cannot be seen.
 *
 * @param callsProcedure whether it runs code on the server, which may write any table
 * @param standsAlone whether there is only one statement, so that what the driver returns belongs to it
 */
public record SqlWrites(List<TableWrite> writes, boolean callsProcedure, boolean standsAlone) {

    private static final Pattern SELECT = Pattern.compile("\\s*+select\\b", Pattern.CASE_INSENSITIVE);

    /** In H2 and Db2, a select can hold a write: {@code select * from final table (insert ...)}. */
    private static final Pattern NESTED_WRITE = Pattern.compile("table\\s*+\\(", Pattern.CASE_INSENSITIVE);

    private static final String[] WRITING = {"insert", "replace", "upsert", "merge", "update"};
    private static final String[] CALLING = {"call", "exec", "execute", "do", "declare", "{"};
    private static final String[] HARMLESS = ("select values table show describe desc delete truncate drop set reset"
                    + " use lock unlock start commit rollback savepoint release analyze vacuum optimize grant revoke")
            .split(" ", -1);

    /** A cheap test that spares most queries a full reading. */
    public static boolean isPlainSelect(String sql) {
        return SELECT.matcher(sql).lookingAt()
                && sql.indexOf(';') < 0
                && !NESTED_WRITE.matcher(sql).find();
    }

    /** For a database that is not known: what the text may write under either way of quoting. */
    public static SqlWrites of(String sql) {
        SqlWrites standard = of(sql, false);
        SqlWrites mysql = of(sql, true);
        if (standard.equals(mysql)) {
            return standard;
        }
        List<TableWrite> both = new ArrayList<>(standard.writes);
        both.addAll(mysql.writes);
        return new SqlWrites(List.copyOf(both), standard.callsProcedure || mysql.callsProcedure, false);
    }

    /** MySQL and MariaDB have quotes and comments of their own, so the caller says whether the server is one. */
    public static SqlWrites of(String sql, boolean mysql) {
        List<Tokens> statements = new ArrayList<>(Lexer.read(sql, mysql).split(";"));
        statements.removeIf(Tokens::isEmpty);
        statements.replaceAll(SqlWrites::withoutSettings);
        List<Tokens> nested = statements.stream()
                .flatMap(Tokens::flattened)
                .map(Token::content)
                .filter(group -> mainClause(group) < group.size())
                .toList();
        statements.addAll(nested);
        List<TableWrite> writes = new ArrayList<>();
        statements.forEach(statement -> writes.addAll(read(statement)));
        return new SqlWrites(
                List.copyOf(writes), statements.stream().anyMatch(SqlWrites::isCall), statements.size() == 1);
    }

    /**
     * Whether the table may have a key afterwards that it did not have before. Names may be quoted and qualified.
     *
     * @param columns those that decide a row's key; none if any may
     */
    public boolean mayAddKeys(String table, Collection<String> columns) {
        String name = SqlNames.plain(table);
        List<String> deciding = columns.stream().map(SqlNames::plain).toList();
        return callsProcedure
                || writes.stream()
                        .filter(write -> write.table().plain().equals(name))
                        .anyMatch(write -> !(write instanceof TableWrite.Update update)
                                || deciding.isEmpty()
                                || update.changesAny(deciding));
    }

    /** MariaDB's {@code set statement ... for} runs the statement that follows it. */
    private static Tokens withoutSettings(Tokens statement) {
        int end = statement.at(0).is("set") && statement.at(1).is("statement")
                ? statement.clause("for")
                : statement.size();
        return end < statement.size() ? withoutSettings(statement.from(end + 1)) : statement;
    }

    private static boolean isCall(Tokens statement) {
        boolean beginsTransaction = statement.size() == 1 || statement.at(1).is("transaction", "work", "isolation");
        return statement.at(0).is(CALLING) || (statement.at(0).is("begin") && !beginsTransaction);
    }

    private static List<TableWrite> read(Tokens whole) {
        int main = mainClause(whole);
        Tokens statement = whole.from(main);
        if (hidesAnotherWrite(main < whole.size() ? statement : whole)) {
            return unknown(whole);
        }
        if (statement.at(0).is("update")) {
            List<TableWrite> updates = UpdateReader.read(statement);
            return updates != null ? updates : unknown(whole);
        }
        if (!statement.isEmpty()) {
            TableWrite insert = InsertReader.read(statement);
            return insert != null ? List.of(insert) : unknown(whole);
        }
        if (whole.at(0).is(HARMLESS) || whole.at(0).is("with") || whole.at(0).isGroup() || isCall(whole)) {
            return List.of();
        }
        // A new table that is filled from others does not write those.
        return unknown(whole.at(0).is("create") ? whole.before("as", "select", "like") : whole);
    }

    /** Where a writing statement begins, after any common table expressions; or the size if this is not one. */
    private static int mainClause(Tokens tokens) {
        int start = tokens.at(0).is("with") ? Math.min(tokens.clause(WRITING), tokens.clause("select", "delete")) : 0;
        // "insert" and "replace" are also functions on text.
        boolean function =
                !tokens.at(start).is("update") && tokens.at(start + 1).isGroup();
        boolean names = !tokens.at(start + 1).isName() && !tokens.at(start + 1).isGroup();
        return tokens.at(start).is(WRITING) && !function && !names ? start : tokens.size();
    }

    /** SQL Server needs no semicolon between statements, and a prefix such as {@code explain analyze} runs one too. */
    private static boolean hidesAnotherWrite(Tokens statement) {
        for (int i = 1; i < statement.size(); i++) {
            if (statement.at(i).is("insert", "update", "merge")
                    && statement.at(i + 1).isName()
                    && !statement.at(i - 1).is("key", "do", "for", "then", "on", ".", ",")) {
                return true;
            }
        }
        return false;
    }

    private static List<TableWrite> unknown(Tokens statement) {
        return statement.names().stream()
                .<TableWrite>map(name -> new TableWrite.Unknown(new TableName("", name)))
                .toList();
    }
}
