package dev.bloomguard.spring.internal.jpa;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.metamodel.mapping.JdbcMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.type.CustomType;
import org.hibernate.type.SqlTypes;
import org.jspecify.annotations.Nullable;

/** One column of a key, and how an attribute's value is stored in it. */
record KeyColumn(String table, String name, Class<?> javaType, boolean numeric) {

    private static final Set<Class<?>> NUMBERS =
            Set.of(Long.class, Integer.class, Short.class, Byte.class, BigInteger.class, BigDecimal.class);
    private static final Set<Integer> EXACT_NUMBER_TYPES = Set.of(
            SqlTypes.TINYINT, SqlTypes.SMALLINT, SqlTypes.INTEGER, SqlTypes.BIGINT, SqlTypes.NUMERIC, SqlTypes.DECIMAL);
    private static final Set<Integer> ENUM_TYPES = Set.of(SqlTypes.ENUM, SqlTypes.NAMED_ENUM);
    private static final Pattern PLAIN_WRITE = Pattern.compile("(?i)\\?(::\\w+)?|cast\\(\\? as \\w+\\)");

    static KeyColumn of(String attribute, SelectableMapping column) {
        JdbcMapping mapping = column.getJdbcMapping();
        if (column.isFormula()) {
            throw new NotInferable(attribute + " is a formula");
        }
        if (isTransformed(column)) {
            throw new NotInferable(attribute + " has a column transformer");
        }
        if (mapping.getValueConverter() != null || isCustom(mapping)) {
            throw new NotInferable(attribute + " has a converter or a custom type");
        }
        Class<?> javaType = mapping.getJavaTypeDescriptor().getJavaTypeClass();
        int sqlType = mapping.getJdbcType().getDefaultSqlTypeCode();
        if (!isStoredAsItIs(javaType, sqlType)) {
            throw new NotInferable(attribute + " is a " + javaType.getSimpleName() + " stored as "
                    + mapping.getJdbcType().getFriendlyName() + ", which has no key format");
        }
        return new KeyColumn(
                column.getContainingTableExpression(),
                column.getSelectionExpression(),
                javaType,
                EXACT_NUMBER_TYPES.contains(sqlType));
    }

    /** Hibernate reads even a plain column through an expression: a placeholder for the alias, a dot and the name. */
    private static boolean isTransformed(SelectableMapping column) {
        String read = column.getCustomReadExpression();
        String write = column.getCustomWriteExpression();
        return (read != null && !read.matches("([^\\s(.]+\\.)?" + Pattern.quote(column.getSelectionExpression())))
                || (write != null && !PLAIN_WRITE.matcher(write).matches());
    }

    private static boolean isCustom(JdbcMapping mapping) {
        return mapping instanceof CustomType
                || Stream.of(mapping, mapping.getJavaTypeDescriptor(), mapping.getJdbcType())
                        .anyMatch(type -> !type.getClass().getName().startsWith("org.hibernate."));
    }

    /** Whether the column's key format gives the Java value and the stored one the same hash. */
    private static boolean isStoredAsItIs(Class<?> javaType, int sqlType) {
        boolean number = EXACT_NUMBER_TYPES.contains(sqlType);
        boolean text = SqlTypes.isCharacterType(sqlType);
        boolean binary = SqlTypes.isBinaryType(sqlType);
        boolean uuid = sqlType == SqlTypes.UUID;
        return (NUMBERS.contains(javaType) && number)
                || (javaType.isEnum() && (number || text || ENUM_TYPES.contains(sqlType)))
                || (javaType == String.class && (text || uuid))
                || (javaType == Character.class && text)
                || (javaType == UUID.class && (text || binary || uuid))
                || (javaType == byte[].class && binary)
                || (javaType == LocalDate.class && sqlType == SqlTypes.DATE);
    }

    /** Turns an attribute's value into the column's, and leaves the column's as it is. */
    @Nullable
    @SuppressWarnings("EnumOrdinal") // The column holds it.
    Object stored(@Nullable Object value) {
        return numeric && value instanceof Enum<?> constant && javaType.isInstance(value) ? constant.ordinal() : value;
    }

    /**
     * What the column may hold once this value is written. With no error, a database rounds a decimal to the column's
     * scale and cuts off spaces beyond its length, and the mapping need not tell the truth about either.
     */
    Stream<Object> formsOf(Object value) {
        if (value instanceof BigDecimal decimal) {
            BigDecimal shortest = decimal.stripTrailingZeros();
            return IntStream.rangeClosed(0, Math.max(0, shortest.scale()))
                    .mapToObj(scale -> shortest.setScale(scale, RoundingMode.HALF_UP));
        }
        if (value instanceof String text && text.endsWith(" ")) {
            return IntStream.rangeClosed(text.stripTrailing().length(), text.length())
                    .mapToObj(length -> text.substring(0, length));
        }
        return Stream.of(value);
    }
}
