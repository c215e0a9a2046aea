package dev.bloomguard.spring.internal.sql;

import java.util.Locale;
import java.util.Set;

/**
 * Names as this package compares them: without quotes or qualifiers, and in lower case. So two tables may be taken for
 * one, which only teaches a guard too much, but one table is never taken for two.
 */
public final class SqlNames {

    private SqlNames() {}

    /** Turns {@code shop."Users"} into {@code users}. */
    public static String plain(String name) {
        Tokens tokens = Lexer.read(name, false);
        return tokens.isOneName() ? tokens.name() : name.toLowerCase(Locale.ROOT);
    }

    /** Every word of the SQL outside its literals and comments, keywords included. */
    public static Set<String> in(String sql) {
        return Lexer.read(sql, false).names();
    }
}
