package dev.bloomguard.spring.internal.sql;

import java.util.Locale;

/**
 * A table as a statement spells it, without quotes.
 *
 * @param qualifier its schema or database, or the empty text
 */
public record TableName(String qualifier, String name) {

    /** Reads the name at the start. */
    static TableName of(Tokens tokens) {
        int length = tokens.nameLength();
        return new TableName(tokens.at(length - 3).text(), tokens.at(length - 1).text());
    }

    /** See {@link SqlNames}. */
    public String plain() {
        return name.toLowerCase(Locale.ROOT);
    }
}
