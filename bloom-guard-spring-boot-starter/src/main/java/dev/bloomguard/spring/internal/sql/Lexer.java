package dev.bloomguard.spring.internal.sql;

import dev.bloomguard.spring.internal.sql.Token.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts SQL into tokens. It accepts any text, since only the database may refuse a statement. */
public final class Lexer {

    private static final String WORDS =
            "|(?<number>\\d++(?:\\.\\d++)?(?![\\p{L}_$]))|(?<word>[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_$]*+)|::|\\S";

    private static final Pattern STANDARD = Pattern.compile(
            "(?<comment>--[^\\r\\n]*+|/\\*.*?\\*/)"
                    + "|(?<text>[nN]?" + doubled('\'') + ")"
                    + "|(?<escaped>[eE]" + backslashed('\'') + "|(?<tag>\\$\\w*+\\$).*?\\k<tag>)"
                    + "|(?<quoted>" + doubled('"') + "|" + doubled('`') + "|\\[\\p{L}[\\w ]*+\\])|\\?\\?" + WORDS,
            Pattern.DOTALL);

    /** The server runs what stands in a comment that opens with an exclamation mark, so only its ends are dropped. */
    private static final Pattern MYSQL = Pattern.compile(
            "(?<comment>(?:#|--(?!\\S))[^\\n]*+|/\\*M?!\\d*+|/\\*.*?\\*/|\\*/(?!\\*))"
                    + "|(?<text>[nN]?'(?:[^'\\\\]++|'')*+')"
                    + "|(?<escaped>" + backslashed('\'') + ")"
                    + "|(?<quoted>" + backslashed('"') + "|" + doubled('`') + ")" + WORDS,
            Pattern.DOTALL);

    /** Deeper parentheses stay symbols, so that no reader overflows the stack. */
    private static final int MAX_DEPTH = 64;

    private Lexer() {}

    /** Where each token stands in the text. Comments are left out. */
    public static List<MatchResult> spans(String sql, boolean mysql) {
        List<MatchResult> spans = new ArrayList<>();
        for (Matcher match = (mysql ? MYSQL : STANDARD).matcher(sql); match.find(); ) {
            if (match.start("comment") < 0) {
                spans.add(match.toMatchResult());
            }
        }
        return spans;
    }

    /** @param mysql whether backslashes escape quotes and {@code #} begins a comment */
    static Tokens read(String sql, boolean mysql) {
        Deque<List<Token>> outer = new ArrayDeque<>();
        List<Token> level = new ArrayList<>();
        int parameters = 0;
        int tooDeep = 0;
        for (Matcher match = (mysql ? MYSQL : STANDARD).matcher(sql); match.find(); ) {
            if (match.start("comment") >= 0) {
                continue;
            }
            Token token = tokenOf(match);
            if (token.is("?")) {
                level.add(new Token(Kind.PARAMETER, String.valueOf(++parameters)));
            } else if (token.is("(") && outer.size() < MAX_DEPTH) {
                outer.push(level);
                level = new ArrayList<>();
            } else if (token.is(")") && tooDeep == 0 && !outer.isEmpty()) {
                level = close(level, outer);
            } else {
                tooDeep += token.is("(") ? 1 : token.is(")") && tooDeep > 0 ? -1 : 0;
                level.add(token);
            }
        }
        while (!outer.isEmpty()) {
            level = close(level, outer);
        }
        return new Tokens(level);
    }

    private static List<Token> close(List<Token> group, Deque<List<Token>> outer) {
        List<Token> level = outer.pop();
        level.add(new Token(Kind.GROUP, "", group));
        return level;
    }

    private static Token tokenOf(Matcher match) {
        String text = match.group();
        if (match.start("word") >= 0) {
            return new Token(Kind.WORD, text);
        }
        if (match.start("number") >= 0) {
            return new Token(Kind.NUMBER, text);
        }
        if (match.start("text") >= 0) {
            return new Token(Kind.TEXT, unquoted(text.substring(text.indexOf('\''))));
        }
        if (match.start("quoted") >= 0) {
            return new Token(Kind.QUOTED_NAME, unquoted(text));
        }
        return new Token(match.start("escaped") >= 0 ? Kind.ESCAPED_TEXT : Kind.SYMBOL, text);
    }

    private static String unquoted(String text) {
        String quote = text.substring(text.length() - 1);
        return text.substring(1, text.length() - 1).replace(quote + quote, quote);
    }

    private static String doubled(char quote) {
        return quote + "(?:[^" + quote + "]++|" + quote + quote + ")*+" + quote;
    }

    private static String backslashed(char quote) {
        return quote + "(?:[^\\\\" + quote + "]++|\\\\.|" + quote + quote + ")*+" + quote;
    }
}
