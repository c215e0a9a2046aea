package dev.bloomguard.spring.internal.sql;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * A piece of SQL. Everything between a pair of parentheses is one token, so a reader sees one level at a time.
 *
 * @param text a name or a literal without its quotes, a symbol, or a parameter's JDBC index
 * @param inner what a group holds
 */
record Token(Kind kind, String text, List<Token> inner) {

    static final Token NONE = new Token(Kind.NONE, "");

    enum Kind {
        WORD,
        QUOTED_NAME,
        TEXT,
        /** A literal with escapes, whose value depends on the server's settings. */
        ESCAPED_TEXT,
        NUMBER,
        PARAMETER,
        SYMBOL,
        GROUP,
        /** What lies before the first token and after the last. */
        NONE
    }

    Token(Kind kind, String text) {
        this(kind, text, List.of());
    }

    /** Whether this is one of these keywords or symbols. */
    boolean is(String... choices) {
        if (kind == Kind.WORD || kind == Kind.SYMBOL) {
            for (String choice : choices) {
                if (text.equalsIgnoreCase(choice)) {
                    return true;
                }
            }
        }
        return false;
    }

    boolean isName() {
        return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }

    boolean isGroup() {
        return kind == Kind.GROUP;
    }

    String plainName() {
        return text.toLowerCase(Locale.ROOT);
    }

    Tokens content() {
        return new Tokens(inner);
    }

    /** This token and, at any depth, those inside it. */
    Stream<Token> flattened() {
        return Stream.concat(Stream.of(this), inner.stream().flatMap(Token::flattened));
    }
}
