package dev.bloomguard.spring.internal.jdbc;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A column of a query's result, and how its values are read. */
record Column(int index, String label, String typeName, Kind kind) {

    enum Kind {
        LONG,
        DECIMAL,
        BOOLEAN,
        /** MySQL's booleans, which are numbers and may hold more than 0 and 1. */
        NUMERIC_BOOLEAN,
        TEXT,
        PADDED_TEXT,
        UUID,
        BINARY,
        DATE,
        LOCAL_TIME_STAMP,
        ZONED_TIME_STAMP,
        OTHER
    }

    static List<Column> allOf(ResultSet rows, Dialect dialect) throws SQLException {
        ResultSetMetaData result = rows.getMetaData();
        List<Column> columns = new ArrayList<>();
        for (int i = 1; i <= result.getColumnCount(); i++) {
            String typeName = result.getColumnTypeName(i).toLowerCase(Locale.ROOT);
            Kind kind = kind(result.getColumnType(i), typeName, dialect);
            columns.add(new Column(i, result.getColumnLabel(i), typeName, kind));
        }
        return columns;
    }

    @Nullable
    Object read(ResultSet row) throws SQLException {
        return switch (kind) {
            case LONG, NUMERIC_BOOLEAN -> {
                long value = row.getLong(index);
                yield value == 0 && row.wasNull() ? null : Long.valueOf(value);
            }
            case DECIMAL, BOOLEAN -> row.getObject(index);
            case BINARY -> row.getBytes(index);
            case DATE -> row.getObject(index, LocalDate.class);
            case PADDED_TEXT -> {
                String text = row.getString(index);
                yield text == null ? null : Fold.withoutPadding(text);
            }
            default -> row.getString(index);
        };
    }

    private static Kind kind(int type, String name, Dialect dialect) {
        if (name.equals("uuid")) {
            return Kind.UUID;
        }
        if (name.equals("json") || name.equals("year")) {
            return Kind.OTHER;
        }
        return switch (type) {
            case Types.TINYINT, Types.SMALLINT, Types.INTEGER -> Kind.LONG;
            case Types.BIGINT -> name.contains("unsigned") ? Kind.DECIMAL : Kind.LONG;
            case Types.NUMERIC, Types.DECIMAL -> Kind.DECIMAL;
            case Types.BOOLEAN, Types.BIT ->
                dialect == Dialect.MYSQL ? Kind.NUMERIC_BOOLEAN : name.startsWith("bool") ? Kind.BOOLEAN : Kind.OTHER;
            case Types.VARCHAR, Types.NVARCHAR, Types.LONGVARCHAR, Types.LONGNVARCHAR -> Kind.TEXT;
            case Types.CHAR, Types.NCHAR -> Kind.PADDED_TEXT;
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> Kind.BINARY;
            case Types.DATE -> Kind.DATE;
            case Types.TIMESTAMP -> name.equals("timestamptz") ? Kind.ZONED_TIME_STAMP : Kind.LOCAL_TIME_STAMP;
            case Types.TIMESTAMP_WITH_TIMEZONE -> Kind.ZONED_TIME_STAMP;
            default -> name.contains("citext") || name.startsWith("enum(") ? Kind.TEXT : Kind.OTHER;
        };
    }
}
