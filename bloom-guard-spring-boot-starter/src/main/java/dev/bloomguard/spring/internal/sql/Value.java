package dev.bloomguard.spring.internal.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement puts in one column. */
public sealed interface Value {

    /** A question mark. JDBC counts them from 1. */
    record Parameter(int index) implements Value {}

    /** Text, a number, a boolean or null. */
    record Literal(@Nullable Object value) implements Value {}

    /** Any one of these, as with {@code case} or {@code coalesce}. */
    record OneOf(List<Value> choices) implements Value {}

    /** In an upsert, what the refused insert would have put in that column. */
    record Proposed(String column) implements Value {}

    /** The values of which the text says no more than this. */
    enum Unstated implements Value {
        /** The column's default, which may be a generated key. */
        DEFAULT,
        /** What the column held before. */
        UNCHANGED,
        /** The result of an expression or a query, which only the database knows. */
        COMPUTED
    }
}
