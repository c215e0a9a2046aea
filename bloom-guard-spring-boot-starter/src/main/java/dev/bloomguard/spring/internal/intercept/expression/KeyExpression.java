package dev.bloomguard.spring.internal.intercept.expression;

import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;

/** Reads the key of a call. A parameter, a path of properties from one, and a list of such parts are read without SpEL. */
public final class KeyExpression {

    private final CallExpression expression;
    private final List<SpelNode> steps;

    /** The variable at which the expression starts. */
    private final int start;

    private final @Nullable PropertyPath path;

    /** The parts of a composite key, if each is a path; otherwise none. */
    private final List<PropertyPath> parts;

    private final Consumer<String> warning;

    private KeyExpression(String text, AnnotatedMethod<?> method, @Nullable ResolvableType result, BeanFactory beans) {
        warning = method.warningOnce(KeyExpression.class);
        expression = new CallExpression("key", text, method, result, beans);
        steps = CallExpression.stepsOf(expression.root);
        if (steps.get(0) instanceof PropertyOrFieldReference bare) {
            throw new IllegalArgumentException("The key \"" + text + "\" does not start at a parameter. Put # before"
                    + " a parameter's name, as in \"#" + bare.getName() + "\".");
        }
        start = expression.indexOf(steps.get(0));
        path = expression.pathOf(expression.root, true);
        List<PropertyPath> paths = CallExpression.children(expression.root)
                .map(part -> expression.pathOf(part, false))
                .filter(Objects::nonNull)
                .toList();
        parts = isComposite() && paths.size() == expression.root.getChildCount() ? paths : List.of();
    }

    /**
     * Checks and prepares an expression.
     *
     * @param result the type of {@code #result}, or null if there is none
     */
    public static KeyExpression of(
            String text, AnnotatedMethod<?> method, @Nullable ResolvableType result, BeanFactory beans) {
        int parameters = method.parameterCount();
        if (text.isBlank() && parameters != 1) {
            String example = parameters > 0 ? CallExpression.bestName(method, 0) : result != null ? "result.id" : "id";
            throw new IllegalArgumentException("The method has " + parameters + " parameters and no key. Say what the"
                    + " key is, for example key = \"#" + example + "\".");
        }
        return new KeyExpression(text.isBlank() ? "#p0" : text, method, result, beans);
    }

    public @Nullable Object read(@Nullable Object[] arguments, @Nullable Object result) throws Throwable {
        if (parts.isEmpty()) {
            return path != null ? path.read(arguments, result) : expression.evaluate(arguments, result);
        }
        @Nullable Object[] values = new Object[parts.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = parts.get(i).read(arguments, result);
        }
        return Arrays.asList(values);
    }

    /** Logs the first failure. It leaves out the message of the application's exception, which may hold a key. */
    public void warn(Throwable failure, String consequence) {
        Throwable thrown =
                failure instanceof InvocationTargetException ofGetter ? ofGetter.getTargetException() : failure;
        String cause = failure instanceof ReadableOnceException
                ? failure.getMessage() + ". Until then, "
                : "threw " + thrown.getClass().getName() + ", so ";
        warning.accept("The key \"" + expression.text + "\" " + cause + consequence + ".");
    }

    /** The key's declared type, or {@code Object} if only a call can tell. */
    public Class<?> type() {
        return path == null ? Object.class : path.type();
    }

    /** Whether it is written as {@code {#a, #b}}: one key of several parts. */
    public boolean isComposite() {
        return expression.root instanceof InlineList;
    }

    public boolean mayBeMany() {
        return !isComposite() && (type() == Object.class || type().isInterface() || ManyKeys.isType(type()));
    }

    /** The index of the parameter that is the key itself, or -1. */
    public int parameter() {
        return start >= 0 && steps.size() == 1 ? start : -1;
    }

    /** The index of the parameter whose elements give one key each, as in {@code #ids} or {@code #users.![id]}; or -1. */
    public int parameterWithAKeyInEachElement() {
        return start >= 0 && steps.size() == 2 && steps.get(1) instanceof Projection ? start : parameter();
    }

    public boolean usesResult() {
        return expression.usesResult();
    }
}
