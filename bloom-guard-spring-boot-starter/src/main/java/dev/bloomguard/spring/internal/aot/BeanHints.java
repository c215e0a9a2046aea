package dev.bloomguard.spring.internal.aot;

import dev.bloomguard.KeySource;
import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethods;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** The hints for an application's annotated methods and key sources. */
final class BeanHints implements BeanFactoryInitializationAotProcessor {

    /** How an expression names a class or a bean: {@code T(com.example.Reply)}, {@code new com.example.Reply} or {@code @slugs}. */
    private static final Pattern REFERENCE =
            Pattern.compile("(?:\\bT\\(|\\bnew )\\s*([\\p{javaJavaIdentifierPart}.]+)|@(\\w+)");

    @Override
    public BeanFactoryInitializationAotContribution processAheadOfTime(ConfigurableListableBeanFactory beans) {
        return (generation, code) -> register(generation.getRuntimeHints().reflection(), beans);
    }

    static void register(ReflectionHints hints, ConfigurableListableBeanFactory beans) {
        for (AnnotatedMethod<BloomGuarded> lookup : new AnnotatedMethods<>(BloomGuarded.class).in(beans)) {
            BloomGuarded annotation = lookup.annotation();
            String expressions = String.join(
                    " ",
                    annotation.key(),
                    annotation.orElse(),
                    annotation.missIf(),
                    String.join(" ", annotation.orThrowWith()));
            registerMethod(hints, lookup, expressions, beans);
            if (annotation.orThrow() != Throwable.class) {
                hints.registerType(
                        annotation.orThrow(),
                        MemberCategory.INVOKE_DECLARED_CONSTRUCTORS,
                        MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
            }
        }
        for (AnnotatedMethod<BloomAdd> write : new AnnotatedMethods<>(BloomAdd.class).in(beans)) {
            registerMethod(hints, write, write.annotation().key(), beans);
        }
        for (String name : beans.getBeanNamesForType(KeySource.class, true, false)) {
            Class<?> source = beans.getType(name, false);
            if (source != null) {
                hints.registerMethod(ClassUtils.getMethod(source, "keyFormat"), ExecutableMode.INVOKE);
            }
        }
    }

    /** Annotations are found by listing a type's methods, and the plan reads their parameters' names. */
    private static void registerMethod(
            ReflectionHints hints, AnnotatedMethod<?> found, String expressions, BeanFactory beans) {
        for (Method method : List.of(found.method(), found.override())) {
            hints.registerType(method.getDeclaringClass(), MemberCategory.INVOKE_DECLARED_METHODS);
            hints.registerMethod(method, ExecutableMode.INVOKE);
        }
        for (int i = 0; i < found.parameterCount(); i++) {
            registerValue(hints, found.parameterType(i), new HashSet<>());
        }
        if (expressions.contains("#result")) {
            registerValue(hints, found.returnType(), new HashSet<>());
        }
        REFERENCE.matcher(expressions).results().forEach(reference -> {
            String bean = reference.group(2);
            Class<?> type = bean != null && beans.containsBean(bean) ? beans.getType(bean, false) : null;
            if (bean == null || type != null) {
                hints.registerTypeIfPresent(
                        null,
                        type != null ? type.getName() : reference.group(1),
                        MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS,
                        MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        });
    }

    /**
     * Registers a value and every type that its fields and getters lead to. An expression may call their methods, a record may be
     * a composite key, and a remembered miss is stored under a copy of the fields.
     */
    private static void registerValue(ReflectionHints hints, ResolvableType value, Set<String> seen) {
        Class<?> type = value.toClass();
        if (type.isPrimitive() || !seen.add(value.toString())) {
            return;
        }
        for (ResolvableType content :
                type.isArray() ? new ResolvableType[] {value.getComponentType()} : value.getGenerics()) {
            registerValue(hints, content, seen);
        }
        hints.registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
        if (type.getName().startsWith("java.")) {
            return;
        }
        hints.registerType(type, MemberCategory.INVOKE_DECLARED_METHODS);
        ReflectionUtils.doWithFields(
                type,
                field -> registerValue(hints.registerField(field), ResolvableType.forField(field, type), seen),
                field -> !Modifier.isStatic(field.getModifiers()));
        Stream.of(type.getMethods())
                .filter(it -> it.getName().startsWith("get") && it.getDeclaringClass() != Object.class)
                .forEach(getter -> registerValue(hints, ResolvableType.forMethodReturnType(getter, type), seen));
    }
}
