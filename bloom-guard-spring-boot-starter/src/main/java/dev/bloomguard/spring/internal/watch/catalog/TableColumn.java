package dev.bloomguard.spring.internal.watch.catalog;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the catalog says of a column.
 *
 * @param name as the database spells it
 * @param position its index in a row that lists every column
 * @param size the greatest length of a text, or the digits that a number keeps after the point
 * @param limits null for a server that refuses a value which does not fit
 */
public record TableColumn(
        String name,
        int position,
        Holds holds,
        int size,
        Filled filled,
        @Nullable MysqlLimits limits) {

    public enum Holds {
        TEXT,
        NUMBERS,
        /** Booleans, enums and UUIDs. */
        CODES,
        OTHER
    }

    /** Where the value comes from when an insert gives none. */
    public enum Filled {
        /** It stays null, so the row has no key. */
        NEVER,
        AUTO_INCREMENT,
        /** It has a default, or a trigger must fill it. */
        BY_DEFAULT,
        /** The database computes it, also in an update. */
        ALWAYS
    }

    /** ShardingSphere may fill in a column that an insert leaves out. */
    TableColumn sharded() {
        return new TableColumn(
                name, position, holds, size, filled == Filled.NEVER ? Filled.BY_DEFAULT : filled, limits);
    }

    private boolean isTooLong(String text) {
        return size > 0 && text.length() > size && text.codePointCount(0, text.length()) > size;
    }

    /** MySQL generates a key for an auto-increment column that is given null or zero. */
    public boolean mayReplace(@Nullable Object value, boolean mysql) {
        boolean zero = (value instanceof Number number && number.doubleValue() == 0) || "0".equals(value);
        return filled == Filled.AUTO_INCREMENT && (value == null || (zero && mysql));
    }

    /** Returns what the column may hold after it is given the value, or null if that is not certain. */
    public @Nullable List<Object> stored(@Nullable Object value) {
        if (limits != null && !limits.allow(value)) {
            return null;
        }
        if (value == null) {
            return List.of();
        }
        if (value instanceof String text) {
            return storedText(text);
        }
        if (value instanceof Long
                || value instanceof Integer
                || value instanceof Short
                || value instanceof BigInteger) {
            return holds == Holds.TEXT ? storedText(value.toString()) : List.of(value);
        }
        if (value instanceof BigDecimal number) {
            if (holds == Holds.TEXT) {
                return number.scale() == 0 ? storedText(number.toString()) : null;
            }
            boolean rounded = number.stripTrailingZeros().scale() > (holds == Holds.NUMBERS ? size : 0);
            return rounded ? null : List.of(number);
        }
        if (value instanceof java.sql.Date date) {
            return List.of(date.toLocalDate());
        }
        boolean plain = value instanceof UUID
                || value instanceof byte[]
                || value instanceof Byte
                || value instanceof Boolean
                || value instanceof LocalDate;
        return plain ? List.of(value) : null;
    }

    private @Nullable List<Object> storedText(String text) {
        if (holds == Holds.NUMBERS && text.indexOf('.') >= 0) {
            return null;
        }
        // Most servers refuse a text that is too long, but MySQL may cut it, and any server may cut its spaces.
        if (holds == Holds.TEXT && isTooLong(text)) {
            return List.of(text, text.substring(0, text.offsetByCodePoints(0, size)));
        }
        return List.of(text);
    }
}
