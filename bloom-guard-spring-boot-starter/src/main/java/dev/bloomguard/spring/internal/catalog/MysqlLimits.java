package dev.bloomguard.spring.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.charset.Charset;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The values that a column of MySQL or MariaDB can hold. Given another, the server cuts, clamps or replaces it, unless it
 * is in strict mode. The mode is not asked for, since any session may change it and {@code insert ignore} suspends it.
 *
 * @param setOnUpdate whether it is a time stamp that the server sets in every update of its row
 */
public record MysqlLimits(boolean nullable, Predicate<Object> fits, boolean setOnUpdate) {

    private static final String COLUMNS = "select column_name, is_nullable, data_type, column_type, character_set_name,"
            + " character_octet_length, numeric_precision, numeric_scale, lower(extra) like '%on update%'"
            + " from information_schema.columns where table_schema = ? and table_name = ? limit 4096";

    private static final Map<String, Integer> BITS =
            Map.of("tinyint", 8, "smallint", 16, "mediumint", 24, "int", 32, "bigint", 64);

    /** Java's names for the server's character sets that hold a part of Unicode. */
    private static final Map<String, String> CHARSETS = Map.of(
            "latin1", "windows-1252",
            "latin2", "ISO-8859-2",
            "cp1250", "windows-1250",
            "cp1251", "windows-1251",
            "gb2312", "GB2312",
            "gbk", "GBK",
            "euckr", "EUC-KR");

    /** By the columns' plain names. */
    static Map<String, MysqlLimits> of(Table table, Connection connection) throws SQLException {
        Map<String, MysqlLimits> limits = new HashMap<>();
        try (PreparedStatement statement = connection.prepareStatement(COLUMNS)) {
            statement.setMaxRows(0);
            statement.setString(1, table.database());
            statement.setString(2, table.name());
            try (ResultSet column = statement.executeQuery()) {
                while (column.next()) {
                    limits.put(
                            column.getString(1).toLowerCase(Locale.ROOT),
                            new MysqlLimits("YES".equals(column.getString(2)), valuesOf(column), column.getBoolean(9)));
                }
            }
        }
        return limits;
    }

    boolean allow(@Nullable Object value) {
        return value == null ? nullable : fits.test(value);
    }

    private static Predicate<Object> valuesOf(ResultSet column) throws SQLException {
        String type = column.getString(3).toLowerCase(Locale.ROOT);
        String definition = column.getString(4);
        boolean unsigned = definition.contains("unsigned");
        Integer bits = BITS.get(type);
        if (bits != null) {
            BigDecimal end = BigDecimal.valueOf(2).pow(unsigned ? bits : bits - 1);
            return between(unsigned ? BigDecimal.ZERO : end.negate(), end.subtract(BigDecimal.ONE));
        }
        long bytes = column.getLong(6);
        return switch (type) {
            case "decimal" -> {
                BigDecimal greatest = BigDecimal.TEN
                        .pow(column.getInt(7))
                        .subtract(BigDecimal.ONE)
                        .movePointLeft(column.getInt(8));
                yield between(unsigned ? BigDecimal.ZERO : greatest.negate(), greatest);
            }
            case "year" -> between(BigDecimal.valueOf(1901), BigDecimal.valueOf(2155));
            case "enum", "set" ->
                value -> value instanceof String member && definition.contains("'" + member.replace("'", "''") + "'");
            case "binary", "varbinary", "tinyblob", "blob" ->
                value -> (value instanceof UUID ? 16 : lengthInBytes(value)) <= bytes;
            // The length of these counts characters, which every server's catalog gives.
            case "char", "varchar", "mediumtext", "longtext" -> textIn(column.getString(5));
            case "tinytext", "text" -> textIn(column.getString(5)).and(value -> lengthInBytes(value) <= bytes);
            default -> value -> true;
        };
    }

    private static Predicate<Object> between(BigDecimal least, BigDecimal greatest) {
        return value -> {
            try {
                BigDecimal number = value instanceof Boolean ? BigDecimal.ONE : new BigDecimal(value.toString());
                return number.compareTo(least) >= 0 && number.compareTo(greatest) <= 0;
            } catch (NumberFormatException noNumber) {
                return false;
            }
        };
    }

    private static int lengthInBytes(Object value) {
        return (value instanceof byte[] bytes ? bytes : value.toString().getBytes(UTF_8)).length;
    }

    /** The server stores a question mark for a character that the set lacks, or ends the text there. */
    private static Predicate<Object> textIn(@Nullable String characterSet) {
        String name = Objects.toString(characterSet, "");
        return switch (name) {
            case "utf8mb4", "utf16", "utf16le", "utf32", "gb18030" -> value -> true;
            case "utf8", "utf8mb3", "ucs2" ->
                value -> value.toString().codePoints().allMatch(Character::isBmpCodePoint);
            default -> {
                String known = CHARSETS.getOrDefault(name, "US-ASCII");
                Charset charset = Charset.forName(Charset.isSupported(known) ? known : "US-ASCII");
                yield value -> charset.newEncoder().canEncode(value.toString());
            }
        };
    }
}
