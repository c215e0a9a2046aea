package dev.bloomguard.spring.internal.returns;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;

/** The exception that {@code orThrow} names. */
public record MissException(Constructor<?> constructor) {

    static @Nullable MissException of(Class<? extends Throwable> type) {
        if (type == Throwable.class) {
            return null;
        }
        return Arrays.stream(type.getDeclaredConstructors())
                .filter(constructor -> constructor.getParameterCount() == 0
                        || Arrays.equals(constructor.getParameterTypes(), new Class<?>[] {String.class}))
                .filter(constructor -> !Modifier.isAbstract(type.getModifiers()) && constructor.trySetAccessible())
                .min(Comparator.comparingInt(Constructor::getParameterCount))
                .map(MissException::new)
                .orElseThrow(() -> new IllegalArgumentException("A rejection cannot create a " + type.getSimpleName()
                        + ". Name a concrete class with a constructor that takes nothing, or one String."));
    }

    static void observe(@Nullable MissException orThrow, @Nullable Throwable failure, Outcome outcome) {
        if (orThrow != null && orThrow.type().isInstance(failure)) {
            outcome.missed();
        }
    }

    private Class<?> type() {
        return constructor.getDeclaringClass();
    }

    /** A proxy would wrap a checked exception that the method does not declare. */
    void requireDeclaredBy(Method method) {
        boolean unchecked = RuntimeException.class.isAssignableFrom(type()) || Error.class.isAssignableFrom(type());
        if (!unchecked && Arrays.stream(method.getExceptionTypes()).noneMatch(it -> it.isAssignableFrom(type()))) {
            throw new IllegalArgumentException("The method does not declare the checked exception "
                    + type().getSimpleName() + ". Add it to the throws clause, or name an unchecked one.");
        }
    }

    Throwable create() {
        return (Throwable)
                (constructor.getParameterCount() == 0
                        ? BeanUtils.instantiateClass(constructor)
                        : BeanUtils.instantiateClass(constructor, "Not found"));
    }
}
