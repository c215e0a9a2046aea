package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.mapping.NotInferableException;
import dev.bloomguard.spring.internal.mapping.SqlKeys;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import java.time.LocalDate;
import java.util.UUID;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.data.jdbc.core.convert.JdbcConverter;
import org.springframework.data.relational.core.conversion.AbstractRelationalConverter;
import org.springframework.data.relational.core.conversion.RelationalConverter;
import org.springframework.data.relational.core.dialect.Dialect;
import org.springframework.data.relational.core.mapping.RelationalPersistentEntity;
import org.springframework.data.relational.core.mapping.RelationalPersistentProperty;

/** The column of a Spring Data JDBC entity, as the source of a guard. */
final class JdbcKeys extends SqlKeys {
    private final Attribute attribute;
    private final JdbcConverter converter;
    private final boolean converted;

    static Attribute attribute(Object converter, Class<?> entity, @Nullable String path) {
        return Attribute.of(((RelationalConverter) converter).getMappingContext(), entity, path, false);
    }

    JdbcKeys(String guardName, Attribute attribute, Object converter, ListableBeanFactory beans) {
        super(guardName, query(attribute, beans.getBean(Dialect.class)), beans);
        this.attribute = attribute;
        this.converter = (JdbcConverter) converter;
        Class<?> type = attribute.type();
        boolean custom = !(converter instanceof AbstractRelationalConverter usual)
                || usual.getConversions().hasCustomWriteTarget(type);
        boolean plain = type == String.class || Number.class.isAssignableFrom(type);
        if (plain && custom) {
            // Nothing would tell an argument from a stored value.
            throw NotInferableException.forMapping(attribute + " has a converter for every " + type.getSimpleName());
        }
        converted = !plain && type != LocalDate.class && (custom || type != UUID.class);
    }

    private static String query(Attribute attribute, Dialect dialect) {
        if (attribute.isPlacedAtRunTime()) {
            throw NotInferableException.forMapping("an expression chooses the table or the column of " + attribute);
        }
        var table = ((RelationalPersistentEntity<?>) attribute.entity()).getQualifiedTableName();
        var column = ((RelationalPersistentProperty) attribute.property()).getColumnName();
        var quoting = dialect.getIdentifierProcessing();
        return "select k." + column.toSql(quoting) + " from " + table.toSql(quoting) + " k";
    }

    @Override
    public boolean canLearnWrites() {
        return false;
    }

    /** The filter would take a key of another type, such as a value object's text, for a stored value. */
    @Override
    public @Nullable String whyUnfitFor(AnnotatedMethod<BloomGuarded> method) {
        String type = attribute.type().getName();
        return converted
                        && IntStream.range(0, method.parameterCount())
                                .noneMatch(
                                        i -> method.parameterType(i).toString().contains(type))
                ? "takes no " + type + ", which its guard would need to convert"
                : super.whyUnfitFor(method);
    }

    @Override
    protected JdbcKeySource open(DataSource database, FormatChoice format) {
        var column = new JdbcKeySource(guardName, database, query(), format);
        return converted
                ? column.mappedBy(this::bound).storing(key -> attribute.type().isInstance(key) ? bound(key) : key)
                : column;
    }

    private @Nullable Object bound(@Nullable Object key) {
        var property = (RelationalPersistentProperty) attribute.property();
        return attribute.type().isInstance(key)
                ? converter
                        .writeJdbcValue(key, converter.getColumnType(property), converter.getTargetSqlType(property))
                        .getValue()
                : null;
    }
}
