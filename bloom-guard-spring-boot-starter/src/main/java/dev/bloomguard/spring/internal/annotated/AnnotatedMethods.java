package dev.bloomguard.spring.internal.annotated;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/**
 * Finds one annotation on the methods of beans. Spring's own search looks upwards from the invoked method, and so
 * misses a repository's redeclared {@code save(User)} when it is called as {@code CrudRepository.save(Object)}.
 */
public final class AnnotatedMethods<A extends Annotation> {

    private final Class<A> annotationType;
    private final Map<Class<?>, List<AnnotatedMethod<A>>> byType = new ConcurrentHashMap<>();

    public AnnotatedMethods(Class<A> annotationType) {
        this.annotationType = annotationType;
    }

    /** The annotations on all beans, without creating the lazy ones. */
    public List<AnnotatedMethod<A>> in(ConfigurableListableBeanFactory beans) {
        return Arrays.stream(beans.getBeanDefinitionNames())
                .filter(name -> !beans.getBeanDefinition(name).isAbstract())
                .map(name -> AutoProxyUtils.determineTargetClass(beans, name))
                .filter(Objects::nonNull)
                .distinct()
                .flatMap(type -> in(type).stream())
                .toList();
    }

    /** The annotations in a type and all its supertypes, the most specific first. */
    public List<AnnotatedMethod<A>> in(Class<?> beanType) {
        return byType.computeIfAbsent(ClassUtils.getUserClass(beanType), this::search);
    }

    /** The annotations that apply to a call, the most specific first. */
    public List<AnnotatedMethod<A>> on(Method invoked, Class<?> beanType) {
        return in(beanType).stream()
                .filter(found ->
                        areOneMethod(found.method(), BridgeMethodResolver.findBridgedMethod(invoked), beanType))
                .toList();
    }

    private List<AnnotatedMethod<A>> search(Class<?> beanType) {
        List<Method> methods =
                hierarchy(beanType).flatMap(AnnotatedMethods::declaredMethods).toList();
        List<AnnotatedMethod<A>> found = new ArrayList<>();
        for (Method method : methods) {
            MergedAnnotations.from(method).stream(annotationType).forEach(annotation -> {
                Method override = methods.stream()
                        .filter(other -> areOneMethod(method, other, beanType))
                        .findFirst()
                        .orElse(method);
                found.add(new AnnotatedMethod<>(beanType, method, override, annotation.synthesize()));
            });
        }
        return List.copyOf(found);
    }

    private static Stream<Class<?>> hierarchy(Class<?> beanType) {
        Set<Class<?>> types = new LinkedHashSet<>();
        for (Class<?> type = beanType; type != null; type = type.getSuperclass()) {
            types.add(type);
        }
        List.copyOf(types).forEach(type -> addInterfaces(type, types));
        return types.stream()
                .filter(type -> !Proxy.isProxyClass(type))
                .filter(type ->
                        !type.getName().startsWith("java.") && !type.getName().startsWith("org.springframework."));
    }

    private static void addInterfaces(Class<?> type, Set<Class<?>> types) {
        for (Class<?> parent : type.getInterfaces()) {
            // Moving it to the end keeps every interface behind those that extend it.
            types.remove(parent);
            types.add(parent);
            addInterfaces(parent, types);
        }
    }

    private static Stream<Method> declaredMethods(Class<?> type) {
        try {
            return Arrays.stream(type.getDeclaredMethods()).filter(method -> !method.isSynthetic());
        } catch (NoClassDefFoundError optionalLibraryIsAbsent) {
            // Spring cannot proxy such a type either.
            return Stream.empty();
        }
    }

    private static boolean areOneMethod(Method one, Method other, Class<?> beanType) {
        return one.getName().equals(other.getName())
                && one.getParameterCount() == other.getParameterCount()
                && IntStream.range(0, one.getParameterCount())
                        .allMatch(i -> one.getParameterTypes()[i] == other.getParameterTypes()[i]
                                || resolve(one, i, beanType) == resolve(other, i, beanType));
    }

    private static Class<?> resolve(Method method, int parameter, Class<?> beanType) {
        return ResolvableType.forMethodParameter(method, parameter, beanType).toClass();
    }
}
