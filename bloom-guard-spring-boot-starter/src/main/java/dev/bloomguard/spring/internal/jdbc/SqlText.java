package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.spring.internal.collation.Dialect;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A user's SQL, without its closing semicolon.
 *
 * @param parameters the number of question marks outside quotes and comments
 * @param several whether another statement follows
 */
record SqlText(String statement, int parameters, boolean several) {

    private static final String BLOCK_COMMENT = "/\\*.*?\\*/";
    private static final Pattern STANDARD_TOKEN = Pattern.compile(
            "(?<comment>--[^\\r\\n]*|" + BLOCK_COMMENT + ")|[eE]" + escaped('\'') + "|'[^']*'|\"[^\"]*\"|`[^`]*`"
                    + "|(?<tag>\\$\\w*\\$).*?\\k<tag>|\\w[\\w$]*|\\?\\?|\\S",
            Pattern.DOTALL);
    private static final Pattern MYSQL_TOKEN = Pattern.compile(
            "(?<comment>(?:#|--(?!\\S))[^\\n]*|" + BLOCK_COMMENT + ")|" + escaped('\'') + "|" + escaped('"')
                    + "|`[^`]*`|\\S",
            Pattern.DOTALL);

    static SqlText parse(String sql, Dialect dialect) {
        Matcher token = (dialect == Dialect.MYSQL ? MYSQL_TOKEN : STANDARD_TOKEN).matcher(sql);
        int end = sql.length();
        int parameters = 0;
        boolean several = false;
        while (token.find()) {
            if (token.group().equals(";")) {
                end = Math.min(end, token.start());
            } else if (token.group("comment") == null) {
                several |= token.start() > end;
                parameters += token.group().equals("?") ? 1 : 0;
            }
        }
        return new SqlText(sql.substring(0, end), parameters, several);
    }

    /** Doubles PostgreSQL's question mark operators, which its driver takes for parameters in a prepared statement. */
    static String withOperatorsEscaped(String sql) {
        return STANDARD_TOKEN
                .matcher(sql)
                .replaceAll(token -> token.group().equals("?") ? "??" : Matcher.quoteReplacement(token.group()));
    }

    /** The statement as a table named k. The line break ends a comment that the statement may close with. */
    String asTable() {
        return "(" + statement + "\n) k";
    }

    /** Selects from the statement's result without reading a row. */
    String noRowsOf(String columns) {
        return "select " + columns + " from " + asTable() + " where 1 = 0";
    }

    private static String escaped(char quote) {
        return quote + "(?:[^\\\\" + quote + "]++|\\\\.)*+" + quote;
    }
}
