package dev.bloomguard.spring.internal.expression;

import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.ResolvableType;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** Reads the key of a call. A parameter, or a path of properties from one, is read without SpEL. */
public final class KeyExpression {

    private static final int NONE = -2;

    private final String place;
    private final SpelExpression expression;
    private final Map<String, Integer> variables;
    private final StandardEvaluationContext sharedContext = new StandardEvaluationContext();
    private final int start;
    private final @Nullable PropertyPath path;
    private final AtomicBoolean warned = new AtomicBoolean();

    private KeyExpression(String text, AnnotatedMethod<?> method, @Nullable ResolvableType result, BeanFactory beans) {
        place = method.place();
        expression = parse(text);
        variables = Variables.of(method.method(), result != null);
        sharedContext.setBeanResolver(new BeanFactoryResolver(beans));
        // The context makes its resolvers on first use, which must not be a race.
        sharedContext.applyDelegatesTo(new StandardEvaluationContext());
        variablesIn(expression.getAST()).forEach(name -> Variables.require(name, variables, method.method()));

        SpelNode root = expression.getAST();
        List<SpelNode> steps =
                root instanceof CompoundExpression ? children(root).toList() : List.of(root);
        if (steps.get(0) instanceof PropertyOrFieldReference bare) {
            throw new IllegalArgumentException("The key \"" + text + "\" does not start at a parameter. Put # before"
                    + " a parameter's name, as in \"#" + bare.getName() + "\".");
        }
        start = steps.get(0) instanceof VariableReference first ? variables.getOrDefault(name(first), NONE) : NONE;
        path = start == NONE
                ? null
                : PropertyPath.of(
                        start == Variables.RESULT ? Objects.requireNonNull(result) : method.parameterType(start),
                        steps.subList(1, steps.size()));
    }

    /**
     * Checks and prepares an expression.
     *
     * @param result the type of {@code #result}, or null if there is none
     */
    public static KeyExpression of(
            String text, AnnotatedMethod<?> method, @Nullable ResolvableType result, BeanFactory beans) {
        int parameters = method.method().getParameterCount();
        if (text.isBlank() && parameters != 1) {
            throw new IllegalArgumentException("The method has " + parameters + " parameters and no key. Say what the"
                    + " key is, for example key = \"#" + Variables.example(method.method(), result != null) + "\".");
        }
        return new KeyExpression(text.isBlank() ? "#p0" : text, method, result, beans);
    }

    private static SpelExpression parse(String text) {
        try {
            return new SpelExpressionParser().parseRaw(text);
        } catch (ParseException | IllegalStateException unparsable) {
            throw new IllegalArgumentException("The key \"" + text + "\" is not valid SpEL (" + unparsable.getMessage()
                    + "). Write it like \"#id\" or \"#request.id\".");
        }
    }

    private static Stream<String> variablesIn(SpelNode node) {
        return node instanceof VariableReference variable
                ? Stream.of(name(variable)).filter(name -> !name.equals("this"))
                : children(node).flatMap(KeyExpression::variablesIn);
    }

    private static Stream<SpelNode> children(SpelNode node) {
        return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild);
    }

    private static String name(VariableReference variable) {
        return variable.toStringAST().substring(1);
    }

    public @Nullable Object read(@Nullable Object[] arguments, @Nullable Object result) throws Throwable {
        return path != null ? path.read(variable(start, arguments, result)) : evaluate(arguments, result);
    }

    private @Nullable Object evaluate(@Nullable Object[] arguments, @Nullable Object result) {
        StandardEvaluationContext context = new StandardEvaluationContext() {
            @Override
            public @Nullable Object lookupVariable(String name) {
                Integer index = variables.get(name);
                return index == null ? null : variable(index, arguments, result);
            }
        };
        sharedContext.applyDelegatesTo(context);
        return expression.getValue(context);
    }

    private static @Nullable Object variable(int index, @Nullable Object[] arguments, @Nullable Object result) {
        return index == Variables.RESULT ? result : arguments[index];
    }

    /** Logs the first failure, without its message, which may hold a key. */
    public void warn(Throwable failure, String consequence) {
        if (!warned.getAndSet(true)) {
            LogFactory.getLog(KeyExpression.class)
                    .warn(place + ": The key \"" + expression.getExpressionString() + "\" threw "
                            + failure.getClass().getName() + ", so " + consequence + ". This is logged once.");
        }
    }

    /** The key's declared type, or {@code Object} if only a call can tell. */
    public Class<?> type() {
        return path == null ? Object.class : path.type();
    }

    /** Whether it is written as {@code {#a, #b}}: one key of several parts. */
    public boolean isComposite() {
        return expression.getAST() instanceof InlineList;
    }

    public boolean mayBeMany() {
        return !isComposite() && (type() == Object.class || type().isInterface() || ManyKeys.isType(type()));
    }

    /** The index of the parameter that is the key itself, or -1. */
    public int parameter() {
        return start >= 0 && expression.getAST() instanceof VariableReference ? start : -1;
    }

    public boolean usesResult() {
        return variablesIn(expression.getAST())
                .anyMatch(name -> variables.getOrDefault(name, NONE) == Variables.RESULT);
    }
}
