package dev.bloomguard.spring.internal.intercept.expression;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.SpelEvaluationException;
import org.springframework.expression.spel.SpelMessage;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.NumberUtils;

/**
 * The value that {@code orElse} and {@code missIf} describe. A mistake in either should fail the start-up, so their names are
 * checked against the declared types, and they are tried once on made-up arguments.
 */
public final class MissValue {

    /** The failures that no other arguments would mend. */
    private static final Set<SpelMessage> MISTAKES = Set.of(
            SpelMessage.TYPE_NOT_FOUND,
            SpelMessage.CONSTRUCTOR_NOT_FOUND,
            SpelMessage.METHOD_NOT_FOUND,
            SpelMessage.PROPERTY_OR_FIELD_NOT_READABLE);

    private final AnnotatedMethod<BloomGuarded> method;
    private final ResolvableType type;
    private final Class<?> boxed;
    private final CallExpression orElse;
    private final @Nullable CallExpression missIf;

    private MissValue(AnnotatedMethod<BloomGuarded> method, ResolvableType type, BeanFactory beans) {
        this.method = method;
        this.type = type;
        boxed = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        orElse = parse("orElse expression", method.annotation().orElse(), null, beans);
        String test = method.annotation().missIf();
        missIf = test.isBlank() ? null : parse("missIf expression", test, type, beans);
        tryOut();
    }

    /**
     * Returns null if the annotation describes no value.
     *
     * @param type the method's result, or what its future or {@code Mono} holds
     */
    public static @Nullable MissValue of(AnnotatedMethod<BloomGuarded> method, ResolvableType type, BeanFactory beans) {
        BloomGuarded annotation = method.annotation();
        if (annotation.orElse().isBlank()) {
            if (!annotation.missIf().isBlank()) {
                throw new IllegalArgumentException("It has missIf but no orElse. Say what a rejection returns, as in"
                        + " orElse = \"T(com.example.Reply).notFound()\".");
            }
            return null;
        }
        if (annotation.orThrow() != Throwable.class || annotation.positional()) {
            throw new IllegalArgumentException(
                    "It has both orElse and " + (annotation.positional() ? "positional" : "orThrow")
                            + ", and a rejection can follow only one. Keep the one that describes what the method does for a missing key.");
        }
        return new MissValue(method, type, beans);
    }

    /** Throws if the expression does, or gives what the method cannot return. */
    public @Nullable Object create(@Nullable Object[] arguments) {
        return asResult(orElse.evaluate(arguments, null));
    }

    /** Throws if an expression does. */
    public boolean isMiss(@Nullable Object result, @Nullable Object[] arguments) {
        return missIf == null
                ? Objects.deepEquals(create(arguments), result)
                : Objects.equals(missIf.evaluate(arguments, result), true);
    }

    private @Nullable Object asResult(@Nullable Object value) {
        if (value instanceof Number number && NumberUtils.STANDARD_NUMBER_TYPES.contains(boxed)) {
            return NumberUtils.convertNumberToTargetClass(number, boxed.asSubclass(Number.class));
        }
        if (!ClassUtils.isAssignableValue(type.toClass(), value)) {
            throw new IllegalArgumentException("The orElse expression gives "
                    + (value == null ? "null" : "a " + value.getClass().getSimpleName())
                    + ", and the method's result is a " + type.toClass().getSimpleName()
                    + ". Give it a value of that type.");
        }
        return value;
    }

    private CallExpression parse(String role, String text, @Nullable ResolvableType result, BeanFactory beans) {
        CallExpression expression = new CallExpression(role, text, method, result, beans);
        checkNames(expression, expression.root, beans);
        return expression;
    }

    private void checkNames(CallExpression expression, SpelNode node, BeanFactory beans) {
        List<SpelNode> steps = CallExpression.children(node).toList();
        steps.forEach(step -> checkNames(expression, step, beans));
        if (node instanceof BeanReference
                && !beans.containsBean(node.toStringAST().replaceAll("[@']", ""))) {
            throw mistake(expression, "there is no bean " + node.toStringAST());
        }
        if (!(node instanceof CompoundExpression)) {
            return;
        }
        var unused = expression.pathOf(node, true);
        if (steps.get(0) instanceof TypeReference
                && steps.get(1) instanceof MethodReference called
                && attempt(expression, () -> expression.valueOf(steps.get(0))).value() instanceof Class<?> owner
                && !hasMethod(owner, called.getName())
                && !hasMethod(Class.class, called.getName())) {
            throw mistake(expression, owner.getSimpleName() + " has no public method " + called.getName());
        }
    }

    private static boolean hasMethod(Class<?> owner, String name) {
        return Arrays.stream(owner.getMethods()).anyMatch(it -> it.getName().equals(name));
    }

    private void tryOut() {
        @Nullable
        Object[] arguments = IntStream.range(0, method.parameterCount())
                .mapToObj(i -> exampleOf(method.parameterType(i).toClass()))
                .toArray();
        Attempt given = attempt(orElse, () -> orElse.evaluate(arguments, null));
        Object miss = given.succeeded() ? asResult(given.value()) : null;
        CallExpression test = missIf;
        if (test == null || !given.succeeded()) {
            return;
        }
        Attempt answer = attempt(test, () -> test.evaluate(arguments, miss));
        if (answer.succeeded() && !(answer.value() instanceof Boolean)) {
            throw mistake(test, "it is no condition, as \"#result.code == 404\" would be");
        }
        if (Objects.equals(answer.value(), false) && !orElse.usesArguments() && !test.usesArguments()) {
            throw mistake(test, "it is false for the value of orElse");
        }
    }

    private static @Nullable Object exampleOf(Class<?> parameter) {
        Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(parameter);
        if (NumberUtils.STANDARD_NUMBER_TYPES.contains(boxed)) {
            return NumberUtils.convertNumberToTargetClass(1, boxed.asSubclass(Number.class));
        }
        return boxed == String.class
                ? "1"
                : boxed == UUID.class ? new UUID(0, 1) : boxed == Boolean.class ? (Object) false : null;
    }

    private record Attempt(boolean succeeded, @Nullable Object value) {}

    /** The application's own code may fail for a made-up argument, or outside a request, and that is no mistake. */
    private static Attempt attempt(CallExpression expression, Supplier<@Nullable Object> evaluation) {
        try {
            return new Attempt(true, evaluation.get());
        } catch (RuntimeException failure) {
            if (failure instanceof SpelEvaluationException spel
                    && (MISTAKES.contains(spel.getMessageCode())
                            || (spel.getCause() == null && !expression.usesArguments()))) {
                throw mistake(expression, spel.getSimpleMessage());
            }
            return new Attempt(false, null);
        }
    }

    private static IllegalArgumentException mistake(CallExpression expression, String cause) {
        return new IllegalArgumentException("The " + expression.role + " \"" + expression.text + "\" cannot work: "
                + cause + ". Check its spelling, and name a class with its package.");
    }
}
