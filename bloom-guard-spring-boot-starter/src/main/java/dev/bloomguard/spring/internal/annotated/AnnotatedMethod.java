package dev.bloomguard.spring.internal.annotated;

import static java.util.stream.Collectors.joining;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Supplier;
import org.springframework.core.ResolvableType;

/**
 * An annotation on a method of a bean.
 *
 * @param method the declaration that carries the annotation
 * @param override the most specific declaration of that method in the bean's type
 */
public record AnnotatedMethod<A extends Annotation>(Class<?> beanType, Method method, Method override, A annotation) {

    public ResolvableType returnType() {
        return ResolvableType.forMethodReturnType(override, beanType);
    }

    public ResolvableType parameterType(int index) {
        return ResolvableType.forMethodParameter(override, index, beanType);
    }

    /** Runs a step that reads the annotation, and adds the place to its complaint. */
    public <T> T read(Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException invalid) {
            throw new IllegalStateException(place() + ": " + invalid.getMessage(), invalid.getCause());
        }
    }

    public String place() {
        return "@" + annotation.annotationType().getSimpleName() + " on "
                + method.getDeclaringClass().getSimpleName() + "." + method.getName()
                + Arrays.stream(method.getParameterTypes())
                        .map(Class::getSimpleName)
                        .collect(joining(", ", "(", ")"));
    }
}
