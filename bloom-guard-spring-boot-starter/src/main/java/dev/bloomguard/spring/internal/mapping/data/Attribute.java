package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.spring.internal.mapping.NotInferableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.mapping.PersistentEntity;
import org.springframework.data.mapping.PersistentProperty;
import org.springframework.data.mapping.context.MappingContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.NumberUtils;

/**
 * The attribute of a Spring Data entity that holds a guard's keys.
 *
 * @param path its name, or names with dots in a nested document
 */
record Attribute(PersistentEntity<?, ?> entity, String path, PersistentProperty<?> property) {
    private static final Pattern WHOLE_NUMBER = Pattern.compile("0|-?[1-9][0-9]{0,18}");

    /** @param path null for the id */
    static Attribute of(MappingContext<?, ?> mapping, Class<?> type, @Nullable String path, boolean mayNest) {
        PersistentEntity<?, ?> entity = mapping.getRequiredPersistentEntity(type);
        PersistentProperty<?> id = entity.getIdProperty();
        String whole = path != null ? path : id != null ? id.getName() : "id";
        PersistentProperty<?> property = null;
        String[] steps = whole.split("\\.", -1);
        for (int i = 0; i < steps.length; i++) {
            String name = steps[i];
            PersistentEntity<?, ?> owner =
                    property == null ? entity : mapping.getRequiredPersistentEntity(property.getType());
            property = owner.getPersistentProperty(name);
            if (property == null) {
                List<String> names = new ArrayList<>();
                owner.forEach(known -> names.add(known.getName()));
                throw new IllegalArgumentException(owner.getType().getSimpleName() + " has no attribute '" + name
                        + "'. Use one of " + names + ".");
            }
            boolean nests = mayNest && i < steps.length - 1;
            if (property.isAssociation()
                    || property.isCollectionLike()
                    || property.isMap()
                    || property.isEntity() != nests) {
                throw NotInferableException.forMapping(type.getSimpleName() + "." + whole
                        + " is not a single value of its own: an association, a collection or an embedded object, say");
            }
        }
        return new Attribute(entity, whole, Objects.requireNonNull(property));
    }

    Class<?> type() {
        return ClassUtils.resolvePrimitiveIfNecessary(property.getType());
    }

    /** Whether an expression, as in {@code @Table("#{@tenant.table}")}, may choose the place or the collation for each call. */
    boolean isPlacedAtRunTime() {
        List<MergedAnnotation<?>> marks = new ArrayList<>();
        MergedAnnotations.from(entity.getType(), MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .forEach(marks::add);
        if (property.getField() != null) {
            MergedAnnotations.from(property.getField()).forEach(marks::add);
        }
        return marks.stream()
                .filter(mark -> mark.getType().getSimpleName().matches("Table|Column|Document|Collation|Field"))
                .anyMatch(mark -> mark.asMap().values().toString().contains("#{"));
    }

    /**
     * The key as a value of this attribute, or null. A method that takes another type converts it in a way of its own, which
     * is known only for a whole number.
     */
    @Nullable
    Object valueOf(Object key) {
        if (type().isInstance(key)) {
            return key;
        }
        try {
            return Number.class.isAssignableFrom(type())
                            && (key instanceof Number || key instanceof String)
                            && WHOLE_NUMBER.matcher(key.toString()).matches()
                    ? NumberUtils.parseNumber(key.toString(), type().asSubclass(Number.class))
                    : null;
        } catch (IllegalArgumentException outOfRange) {
            return null;
        }
    }

    @Override
    public String toString() {
        return entity.getType().getSimpleName() + "." + path;
    }
}
