package dev.bloomguard.spring.internal.intercept.expression;

import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.BaseStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** A SpEL expression over the arguments of one method, and perhaps its result. It never uses up an argument. */
public final class CallExpression {

    /** In place of a parameter's index: {@code #result}, and what is no variable. */
    static final int RESULT = -1;

    static final int NONE = -2;

    private static final Set<String> NAMING_ANNOTATIONS =
            Set.of("org.springframework.data.repository.query.Param", "org.apache.ibatis.annotations.Param");

    /** They are no collections, but reading them leaves them intact. */
    private static final Set<String> JSON_TREES = Set.of(
            "com.fasterxml.jackson.databind.JsonNode",
            "tools.jackson.databind.JsonNode",
            "com.google.gson.JsonArray",
            "org.json.JSONArray");

    final String role;
    final String text;
    final SpelNode root;
    private final AnnotatedMethod<?> method;
    private final @Nullable ResolvableType resultType;
    private final SpelExpression expression;

    /** The names that the expression may use, each with its parameter's index. */
    private final Map<String, Integer> variables = new HashMap<>();

    private final StandardEvaluationContext shared = new StandardEvaluationContext();

    /** The parts of the expression whose values it goes through, as {@code #users} in {@code #users.![id]}. */
    private final List<SpelNode> iterated = new ArrayList<>();

    /**
     * Checks and prepares an expression.
     *
     * @param role what the expression is to the annotation, for error messages: "key"
     * @param resultType the type of {@code #result}, or null if there is none
     */
    public CallExpression(
            String role,
            String text,
            AnnotatedMethod<?> method,
            @Nullable ResolvableType resultType,
            BeanFactory beans) {
        this.role = role;
        this.text = text;
        this.method = method;
        this.resultType = resultType;
        expression = parse(role, text);
        root = expression.getAST();
        nameVariables();
        findIterated(root);
        shared.setBeanResolver(new BeanFactoryResolver(beans));
        // The shared context makes its resolvers on first use, which must not be a race.
        var unused = contextOf(new Object[0], null);
    }

    private static SpelExpression parse(String role, String text) {
        try {
            return new SpelExpressionParser().parseRaw(text);
        } catch (ParseException | IllegalStateException | IllegalArgumentException unparsable) {
            throw new IllegalArgumentException("The " + role + " \"" + text + "\" is not valid SpEL ("
                    + unparsable.getMessage() + "). Write it like \"#id\" or \"#request.id\".");
        }
    }

    /** Where two parameters claim a name, a {@code @Param} wins over a declared name, and that over a position. */
    private void nameVariables() {
        List<String> choices = new ArrayList<>();
        for (int i = 0; i < method.parameterCount(); i++) {
            variables.put(bestName(method, i), i);
            choices.add("#" + bestName(method, i));
        }
        for (int i = 0; i < method.parameterCount(); i++) {
            for (String name : List.of(declaredName(method, i), "p" + i, "a" + i)) {
                variables.putIfAbsent(name, i);
            }
        }
        if (resultType != null) {
            variables.put("result", RESULT);
            choices.add("#result");
        }
        boolean namesAreLost =
                method.parameterCount() > 0 && declaredName(method, 0).equals("p0");
        variablesIn(root).filter(name -> !variables.containsKey(name)).forEach(name -> {
            throw new IllegalArgumentException(
                    "The " + role + " uses #" + name + ", which this method does not have. Use one of " + choices
                            + (namesAreLost ? ", or compile with -parameters to keep the names." : "."));
        });
    }

    static String bestName(AnnotatedMethod<?> method, int index) {
        for (Annotation annotation : method.method().getParameterAnnotations()[index]) {
            if (NAMING_ANNOTATIONS.contains(annotation.annotationType().getName())) {
                return String.valueOf(AnnotationUtils.getValue(annotation));
            }
        }
        return declaredName(method, index);
    }

    private static String declaredName(AnnotatedMethod<?> method, int index) {
        String[] names = new DefaultParameterNameDiscoverer().getParameterNames(method.method());
        return names == null || index >= names.length || names[index] == null ? "p" + index : names[index];
    }

    /** What is inside a projection or a selection depends on the element, so it cannot be evaluated ahead. */
    private void findIterated(SpelNode node) {
        if (node instanceof Projection || node instanceof Selection) {
            return;
        }
        SpelNodeImpl[] steps = children(node).toArray(SpelNodeImpl[]::new);
        Arrays.stream(steps).forEach(this::findIterated);
        for (int i = 1; node instanceof CompoundExpression && i < steps.length; i++) {
            if (steps[i] instanceof Projection || steps[i] instanceof Selection) {
                iterated.add(i == 1 ? steps[0] : new CompoundExpression(0, 1, Arrays.copyOf(steps, i)));
                return;
            }
        }
    }

    private static Stream<String> variablesIn(SpelNode node) {
        return node instanceof VariableReference variable
                ? Stream.of(name(variable)).filter(name -> !name.equals("this"))
                : children(node).flatMap(CallExpression::variablesIn);
    }

    static Stream<SpelNode> children(SpelNode node) {
        return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild);
    }

    private static String name(VariableReference variable) {
        return variable.toStringAST().substring(1);
    }

    /** The links of a chain such as {@code #user.id}, or else the node alone. */
    static List<SpelNode> stepsOf(SpelNode node) {
        return node instanceof CompoundExpression ? children(node).toList() : List.of(node);
    }

    /** The index of the parameter that this node names, {@link #RESULT}, or {@link #NONE}. */
    int indexOf(SpelNode node) {
        return node instanceof VariableReference variable ? variables.getOrDefault(name(variable), NONE) : NONE;
    }

    /**
     * Returns null unless the node is a variable, or a chain of its properties such as {@code #user.id}.
     *
     * @param strict whether to refuse a property that the declared type lacks
     */
    @Nullable
    PropertyPath pathOf(SpelNode node, boolean strict) {
        List<SpelNode> steps = stepsOf(node);
        int start = indexOf(steps.get(0));
        ResolvableType type = start >= 0 ? method.parameterType(start) : start == RESULT ? resultType : null;
        return type == null ? null : PropertyPath.of(role, strict, start, type, steps.subList(1, steps.size()));
    }

    boolean usesArguments() {
        return variablesIn(root).anyMatch(name -> variables.getOrDefault(name, NONE) >= 0);
    }

    /** The value of a part that needs no variable. */
    @Nullable
    Object valueOf(SpelNode part) {
        return part.getValue(new ExpressionState(shared));
    }

    boolean usesResult() {
        return resultType != null && variablesIn(root).anyMatch("result"::equals);
    }

    /** Throws {@link ReadableOnceException} if evaluating would take elements that the method or its caller needs. */
    public @Nullable Object evaluate(@Nullable Object[] arguments, @Nullable Object result) {
        EvaluationContext context = contextOf(arguments, result);
        for (SpelNode part : iterated) {
            if (valueOrNull(part, context) instanceof Iterable<?> many
                    && !ManyKeys.canReadAgain(many)
                    && !Supertypes.include(many.getClass(), JSON_TREES)) {
                throw new ReadableOnceException(many);
            }
        }
        return expression.getValue(context);
    }

    /** The part may be in a branch that the whole expression does not take, so its failure means nothing yet. */
    private static @Nullable Object valueOrNull(SpelNode part, EvaluationContext context) {
        try {
            return part.getValue(new ExpressionState(context));
        } catch (RuntimeException failure) {
            return null;
        }
    }

    private EvaluationContext contextOf(@Nullable Object[] arguments, @Nullable Object result) {
        StandardEvaluationContext context = new StandardEvaluationContext() {
            @Override
            public @Nullable Object lookupVariable(String name) {
                int index = variables.getOrDefault(name, NONE);
                Object value = index >= 0 ? arguments[index] : index == RESULT ? result : null;
                if (value instanceof Iterator || value instanceof Enumeration || value instanceof BaseStream) {
                    throw new ReadableOnceException(value);
                }
                return value;
            }
        };
        context.setPropertyAccessors(shared.getPropertyAccessors());
        context.setMethodResolvers(shared.getMethodResolvers());
        context.setConstructorResolvers(shared.getConstructorResolvers());
        context.setTypeLocator(shared.getTypeLocator());
        context.setTypeConverter(shared.getTypeConverter());
        context.setBeanResolver(Objects.requireNonNull(shared.getBeanResolver()));
        return context;
    }
}
