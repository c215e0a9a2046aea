package dev.bloomguard.key;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes a composite key apart. */
final class Parts {

    private static final ClassValue<List<Method>> ACCESSORS = new ClassValue<>() {
        @Override
        protected List<Method> computeValue(Class<?> type) {
            List<Method> accessors = Arrays.stream(type.getRecordComponents())
                    .map(RecordComponent::getAccessor)
                    .toList();
            return accessors.stream().allMatch(Method::trySetAccessible) ? accessors : List.of();
        }
    };

    private Parts() {}

    /** The parts of a list, an object array or a readable record; none for anything else. */
    static List<? extends @Nullable Object> of(@Nullable Object key) {
        if (key instanceof List<?> list) {
            return list;
        }
        if (key instanceof Object[] array) {
            return Arrays.asList(array);
        }
        if (!(key instanceof Record)) {
            return List.of();
        }
        List<@Nullable Object> parts = new ArrayList<>();
        try {
            for (Method accessor : ACCESSORS.get(key.getClass())) {
                parts.add(accessor.invoke(key));
            }
        } catch (ReflectiveOperationException unreadable) {
            return List.of();
        }
        return parts;
    }
}
