package dev.bloomguard.spring.internal.annotated;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.KotlinDetector;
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

    /** The beans that have the annotation and exist already, by name. */
    public Map<String, Object> singletonsIn(ConfigurableListableBeanFactory beans) {
        Map<String, Object> found = new LinkedHashMap<>();
        for (String name : beans.getSingletonNames()) {
            Object bean = beans.getSingleton(name);
            if (bean instanceof FactoryBean<?> factory) {
                Class<?> type = factory.getObjectType();
                bean = factory.isSingleton() && type != null && !in(type).isEmpty() ? beans.getBean(name) : null;
            }
            // A scoped proxy only leads to the bean that is advised.
            if (bean != null
                    && !(bean instanceof AopInfrastructureBean)
                    && !in(AopUtils.getTargetClass(bean)).isEmpty()) {
                found.put(name, bean);
            }
        }
        return found;
    }

    /** The annotations in a type and all its supertypes, the most specific first. */
    public List<AnnotatedMethod<A>> in(Class<?> beanType) {
        return byType.computeIfAbsent(ClassUtils.getUserClass(beanType), this::search);
    }

    /** The annotations that apply to a call, the most specific first. */
    public List<AnnotatedMethod<A>> on(Method invoked, Class<?> beanType) {
        Method bridged = BridgeMethodResolver.findBridgedMethod(invoked);
        return in(beanType).stream()
                .filter(found -> areOneMethod(found.method(), bridged, beanType)
                        || (bridged.isBridge() && isBridgeTo(found.method(), bridged, beanType)))
                .toList();
    }

    /** Spring does not resolve a bridge whose target takes a primitive, but the declaration that it implements tells. */
    private static boolean isBridgeTo(Method target, Method bridge, Class<?> beanType) {
        return declarationsOf(target, beanType)
                .anyMatch(declared -> declared.getName().equals(bridge.getName())
                        && Arrays.equals(declared.getParameterTypes(), bridge.getParameterTypes()));
    }

    /** The most specific comes first. */
    static Stream<Method> declarationsOf(Method method, Class<?> beanType) {
        return hierarchy(beanType)
                .flatMap(AnnotatedMethods::declaredMethods)
                .filter(other -> areOneMethod(method, other, beanType));
    }

    private List<AnnotatedMethod<A>> search(Class<?> beanType) {
        List<Method> annotated = hierarchy(beanType)
                .flatMap(AnnotatedMethods::declaredMethods)
                .filter(method -> method.getDeclaredAnnotations().length > 0)
                .toList();
        List<AnnotatedMethod<A>> found = new ArrayList<>();
        for (Method method : annotated) {
            MergedAnnotations.from(method).stream(annotationType).forEach(annotation -> {
                Method override = declarationsOf(method, beanType).findFirst().orElse(method);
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
                .filter(type -> !type.getName().startsWith("java."));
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
                                || resolve(one, i, beanType) == resolve(other, i, beanType)
                                || unboxes(one, other, i, beanType)
                                || unboxes(other, one, i, beanType));
    }

    /**
     * Whether a primitive parameter stands for a generic one. Kotlin compiles {@code override fun findById(id: Long)} that
     * way, and Spring Data takes such a method for the inherited one. In plain Java it would be an overload.
     */
    private static boolean unboxes(Method primitive, Method generic, int parameter, Class<?> beanType) {
        Class<?> type = primitive.getParameterTypes()[parameter];
        return type.isPrimitive()
                && generic.getGenericParameterTypes()[parameter] instanceof TypeVariable
                && ClassUtils.resolvePrimitiveIfNecessary(type) == resolve(generic, parameter, beanType)
                && (KotlinDetector.isKotlinType(primitive.getDeclaringClass())
                        || Supertypes.isSpringDataRepository(beanType));
    }

    private static Class<?> resolve(Method method, int parameter, Class<?> beanType) {
        return ResolvableType.forMethodParameter(method, parameter, beanType).toClass();
    }
}
