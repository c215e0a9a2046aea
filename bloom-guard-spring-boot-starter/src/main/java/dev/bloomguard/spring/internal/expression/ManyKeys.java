package dev.bloomguard.spring.internal.expression;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells a collection or array of keys from a single key. */
public final class ManyKeys {

    private ManyKeys() {}

    /** Bytes are one binary key, and characters one text. */
    public static boolean isType(Class<?> type) {
        return type.isArray() ? type != byte[].class && type != char[].class : Iterable.class.isAssignableFrom(type);
    }

    /** The keys, in their order, in a new list. */
    public static List<@Nullable Object> listOf(Object many) {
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
