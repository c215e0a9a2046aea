package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.internal.intercept.expression.ManyKeys;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Copies a call's arguments into a flat list of immutable values. The application's own objects are copied field by
 * field, so neither a later change nor a loose {@code equals} can make two different calls look alike.
 */
final class ArgumentSnapshot {

    private static final int MAX_VALUES = 128;
    private static final int MAX_CHARACTERS = 1_024;
    private static final Set<Class<?>> VALUES = Set.of(UUID.class, Locale.class, Currency.class, Class.class);
    private static final Set<Class<?>> TEXTS = Set.of(String.class, BigDecimal.class, BigInteger.class, URI.class);

    private static final ClassValue<Optional<List<Field>>> FIELDS = new ClassValue<>() {
        @Override
        protected Optional<List<Field>> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(type, fields::add, field -> !Modifier.isStatic(field.getModifiers()));
            boolean readable = !isPlatform(type)
                    && fields.stream().allMatch(it -> !isPlatform(it.getDeclaringClass()) && it.trySetAccessible());
            return readable ? Optional.of(fields) : Optional.empty();
        }
    };

    private final List<@Nullable Object> values = new ArrayList<>();
    private int characters;

    private ArgumentSnapshot() {}

    /** Returns null if the arguments are too large, or hold something whose state cannot be copied. */
    static @Nullable List<@Nullable Object> of(@Nullable Object[] arguments, int parameters) {
        ArgumentSnapshot snapshot = new ArgumentSnapshot();
        try {
            return snapshot.add(Arrays.copyOf(arguments, parameters)) ? snapshot.values : null;
        } catch (RuntimeException changedMeanwhile) {
            return null;
        }
    }

    private static boolean isPlatform(Class<?> type) {
        return type.getClassLoader() == null || type.getClassLoader() == ClassLoader.getPlatformClassLoader();
    }

    private boolean add(@Nullable Object value) {
        if (values.size() >= MAX_VALUES) {
            return false;
        }
        if (value == null) {
            return values.add(null);
        }
        Class<?> type = value.getClass();
        values.add(type);
        if (ClassUtils.isPrimitiveWrapper(type)
                || value instanceof Enum
                || VALUES.contains(type)
                || type.getPackageName().equals("java.time")) {
            return values.add(value);
        }
        if (TEXTS.contains(type)) {
            String text = value.toString();
            characters += text.length();
            return characters <= MAX_CHARACTERS && values.add(text);
        }
        if (value instanceof Optional<?> optional) {
            return add(optional.orElse(null));
        }
        if (type.isArray() || (value instanceof Collection && isPlatform(type))) {
            List<@Nullable Object> elements = ManyKeys.listOf(value);
            return values.add(elements.size()) && elements.stream().allMatch(this::add);
        }
        return FIELDS.get(type)
                .filter(fields -> fields.stream().allMatch(field -> add(ReflectionUtils.getField(field, value))))
                .isPresent();
    }
}
