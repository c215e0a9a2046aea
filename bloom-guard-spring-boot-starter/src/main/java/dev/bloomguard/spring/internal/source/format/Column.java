package dev.bloomguard.spring.internal.source.format;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * A column of a query's result, and how its values are read.
 *
 * @param index the position in the result, from 1
 * @param typeName the server's name for the type, in lower case
 * @param length the most characters, bytes or digits that a value has, or 0 if the driver does not say
 * @param scale the digits after the point
 */
public record Column(int index, String label, String typeName, int length, int scale, Kind kind) {

    /** The types that differ in how they are read, hashed or bound. */
    public enum Kind {
        LONG,
        DECIMAL,
        BOOLEAN,
        /** MySQL's booleans, which are numbers and may hold more than 0 and 1. */
        NUMERIC_BOOLEAN,
        TEXT,
        /** Text that the server fills up with spaces. */
        PADDED_TEXT,
        UUID,
        BINARY,
        /** Bytes that the server fills up with zeros. */
        PADDED_BINARY,
        DATE,
        LOCAL_TIME_STAMP,
        ZONED_TIME_STAMP,
        OTHER
    }

    public boolean isText() {
        return kind == Kind.TEXT || kind == Kind.PADDED_TEXT;
    }

    public boolean isBinary() {
        return kind == Kind.BINARY || kind == Kind.PADDED_BINARY;
    }

    /** What {@link #read} would give for a value that is spelled like this, in hex if it is binary. */
    public Object parse(String text) {
        return switch (kind) {
            case LONG -> Long.valueOf(text);
            case DECIMAL -> new BigDecimal(text);
            case BINARY, PADDED_BINARY -> HexFormat.of().parseHex(text);
            case PADDED_TEXT -> Fold.withoutPadding(text);
            default -> text;
        };
    }

    /** Returns the column's value in the current row. Padded text loses its padding. */
    public @Nullable Object read(ResultSet row) throws SQLException {
        return switch (kind) {
            case LONG, NUMERIC_BOOLEAN -> {
                long value = row.getLong(index);
                yield value == 0 && row.wasNull() ? null : Long.valueOf(value);
            }
            case DECIMAL, BOOLEAN -> row.getObject(index);
            case BINARY, PADDED_BINARY -> row.getBytes(index);
            case DATE -> row.getObject(index, LocalDate.class);
            case PADDED_TEXT -> {
                String text = row.getString(index);
                yield text == null ? null : Fold.withoutPadding(text);
            }
            default -> row.getString(index);
        };
    }
}
