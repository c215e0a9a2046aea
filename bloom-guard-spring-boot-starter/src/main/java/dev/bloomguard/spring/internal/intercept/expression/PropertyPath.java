package dev.bloomguard.spring.internal.intercept.expression;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * A variable and a chain of its properties, such as {@code #order.user.id}, resolved against the declared types as SpEL would.
 *
 * @param variable a parameter's index, or {@link CallExpression#RESULT}
 */
@SuppressWarnings("ArrayRecordComponent") // Paths are never compared.
record PropertyPath(int variable, Step[] steps, Class<?> type) {

    private static final Object[] NO_ARGUMENTS = {};

    /** @param member a getter or a field */
    record Step(AccessibleObject member, boolean nullSafe) {}

    /** Returns null if the nodes are more than properties, or if only the class of an actual value can tell. */
    static @Nullable PropertyPath of(
            String role, boolean strict, int variable, ResolvableType start, List<SpelNode> nodes) {
        Step[] steps = new Step[nodes.size()];
        ResolvableType type = start;
        for (int i = 0; i < steps.length; i++) {
            if (!(nodes.get(i) instanceof PropertyOrFieldReference property)) {
                return null;
            }
            AccessibleObject member = member(type.toClass(), property.getName());
            if (member == null && strict) {
                refuseIfCertain(role, type.toClass(), property.getName());
            }
            if (member == null || !member.trySetAccessible()) {
                return null;
            }
            steps[i] = new Step(member, property.isNullSafe());
            type = member instanceof Method method
                    ? memberType(ResolvableType.forMethodReturnType(method), method.getDeclaringClass(), type)
                    : memberType(ResolvableType.forField((Field) member), ((Field) member).getDeclaringClass(), type);
        }
        return new PropertyPath(variable, steps, type.toClass());
    }

    private static ResolvableType memberType(ResolvableType declared, Class<?> declarer, ResolvableType owner) {
        return ResolvableType.forType(declared.getType(), owner.as(declarer));
    }

    private static @Nullable AccessibleObject member(Class<?> owner, String name) {
        Method getter = Stream.of(
                        "get" + StringUtils.capitalize(name), "get" + name, "is" + StringUtils.capitalize(name), name)
                .map(candidate -> ClassUtils.getMethodIfAvailable(owner, candidate, new Class<?>[0]))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        Field field = ReflectionUtils.findField(owner, name);
        return getter != null ? getter : field != null && Modifier.isPublic(field.getModifiers()) ? field : null;
    }

    private static void refuseIfCertain(String role, Class<?> owner, String name) {
        String cause = "The " + role + " reads '" + name + "' from " + owner.getSimpleName()
                + ", which has no such property. ";
        if (Iterable.class.isAssignableFrom(owner) || (owner.isArray() && !name.equals("length"))) {
            throw new IllegalArgumentException(cause + "To read it from each element, write .![" + name + "].");
        }
        if (Map.class.isAssignableFrom(owner)) {
            throw new IllegalArgumentException(cause + "To read an entry, write ['" + name + "'].");
        }
        if (owner.isPrimitive() || (owner != Object.class && !Modifier.isAbstract(owner.getModifiers()))) {
            throw new IllegalArgumentException(cause + "Check the spelling, or give it a public getter.");
        }
    }

    @Nullable
    Object read(@Nullable Object[] arguments, @Nullable Object result) throws Throwable {
        Object value = variable >= 0 ? arguments[variable] : result;
        for (Step step : steps) {
            if (value != null || !step.nullSafe) {
                value = step.member instanceof Method getter
                        ? getter.invoke(value, NO_ARGUMENTS)
                        : ((Field) step.member).get(value);
            }
        }
        return value;
    }
}
