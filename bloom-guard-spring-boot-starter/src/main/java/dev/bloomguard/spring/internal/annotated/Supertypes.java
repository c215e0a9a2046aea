package dev.bloomguard.spring.internal.annotated;

import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Recognises the types of libraries that the application may lack, by their names. */
public final class Supertypes {

    private Supertypes() {}

    /** Whether the type has one of these names, or extends or implements a type that has. */
    public static boolean include(@Nullable Class<?> type, Set<String> names) {
        return type != null
                && (names.contains(type.getName())
                        || include(type.getSuperclass(), names)
                        || Arrays.stream(type.getInterfaces()).anyMatch(parent -> include(parent, names)));
    }

    public static boolean isSpringDataRepository(Class<?> type) {
        return include(type, Set.of("org.springframework.data.repository.Repository"));
    }
}
