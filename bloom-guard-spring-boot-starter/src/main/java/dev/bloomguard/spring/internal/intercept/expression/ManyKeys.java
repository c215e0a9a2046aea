package dev.bloomguard.spring.internal.intercept.expression;

import dev.bloomguard.spring.internal.annotated.Supertypes;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a collection or array of keys from a single key. */
public final class ManyKeys {

    private static final Set<String> PAGES =
            Set.of("org.springframework.data.domain.Slice", "org.springframework.data.domain.Window");

    private ManyKeys() {}

    /** Bytes are one binary key, and characters one text. */
    public static boolean isType(Class<?> type) {
        return type.isArray() ? type != byte[].class && type != char[].class : Iterable.class.isAssignableFrom(type);
    }

    /**
     * Whether the guard can go through these keys and leave them intact. Any other {@code Iterable} may be a cursor that
     * can be read only once, or one value that merely has parts, such as a {@code Path} or a JSON node.
     */
    public static boolean canReadAgain(Object many) {
        return many instanceof Collection || many.getClass().isArray() || Supertypes.include(many.getClass(), PAGES);
    }

    /** The keys, in their order, in a new list. */
    public static List<@Nullable Object> listOf(Object many) {
        if (many instanceof Collection<?> collection) {
            return new ArrayList<>(collection);
        }
        List<@Nullable Object> keys = new ArrayList<>();
        if (many instanceof Iterable<?> iterable) {
            iterable.forEach(keys::add);
        } else {
            for (int i = 0; i < Array.getLength(many); i++) {
                keys.add(Array.get(many, i));
            }
        }
        return keys;
    }
}
