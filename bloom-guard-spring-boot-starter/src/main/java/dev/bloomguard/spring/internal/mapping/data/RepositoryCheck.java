package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethods;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import dev.bloomguard.spring.internal.mapping.DataAccess;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.NotInferableException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.data.repository.core.NamedQueries;
import org.springframework.data.repository.core.RepositoryInformation;
import org.springframework.data.repository.core.support.QueryCreationListener;
import org.springframework.data.repository.core.support.RepositoryFactoryBeanSupport;
import org.springframework.data.repository.query.RepositoryQuery;

/**
 * A guard is inferred from a method's name, but a named query or a custom implementation can take the name's place.
 * Only Spring Data knows, as it creates the repository, so this listens and refuses those methods.
 */
public final class RepositoryCheck implements BeanPostProcessor, SmartInitializingSingleton {

    private static final Set<String> JPA =
            Set.of("org.springframework.data.jpa.repository.support.JpaRepositoryFactoryBean");

    private final ListableBeanFactory beans;
    private final AnnotatedMethods<BloomGuarded> guardedMethods = new AnnotatedMethods<>(BloomGuarded.class);

    public RepositoryCheck(ListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof RepositoryFactoryBeanSupport<?, ?, ?> repository) {
            for (AnnotatedMethod<BloomGuarded> method : bareMethods(repository.getObjectType())) {
                if (!Supertypes.include(bean.getClass(), JPA) && !SpringDataAccess.supports(bean.getClass())) {
                    throw refusal(
                            method,
                            NotInferableException.forMapping(
                                    "the bean is not a Spring Data JPA repository, nor one of JDBC, R2DBC or MongoDB"));
                }
                repository.addRepositoryFactoryCustomizer(factory -> {
                    factory.addRepositoryProxyPostProcessor((proxy, information) -> check(method, information));
                    factory.addQueryCreationListener(new DerivedOnly(method));
                });
            }
        }
        return bean;
    }

    /** Creates the lazy repositories that need the check, so that a refusal fails the start-up and not a request. */
    @Override
    public void afterSingletonsInstantiated() {
        for (String factoryName : beans.getBeanNamesForType(RepositoryFactoryBeanSupport.class, true, false)) {
            String name = factoryName.substring(BeanFactory.FACTORY_BEAN_PREFIX.length());
            Class<?> type = beans.getType(name);
            if (type != null && !bareMethods(type).isEmpty()) {
                beans.getBean(name);
            }
        }
    }

    private List<AnnotatedMethod<BloomGuarded>> bareMethods(Class<?> repository) {
        return guardedMethods.in(repository).stream()
                .filter(method -> InferredGuard.isBare(method.annotation()))
                .toList();
    }

    private void check(AnnotatedMethod<BloomGuarded> guarded, RepositoryInformation repository) {
        Method method = guarded.override();
        if (repository.isQueryMethod(method)) {
            return;
        }
        Class<?> entity = repository.getDomainType();
        Class<?> implementation = repository.getTargetClassMethod(method).getDeclaringClass();
        boolean builtIn =
                MethodKey.BY_ID.contains(method.getName()) && isSpringDatas(implementation, "Simple.*Repository");
        if (method.isDefault() || !(builtIn || isGenerated(implementation))) {
            String cause = "it is a default method, or has another implementation of its own";
            throw refusal(guarded, NotInferableException.forMethod(cause, entity));
        }
        // Generated code creates no query object, so DerivedOnly is never asked about it.
        if (!builtIn
                && (MethodKey.declaresQuery(method)
                        || hasNamedQuery(entity.getSimpleName() + "." + method.getName()))) {
            throw refusal(guarded, runsNamedQuery(entity));
        }
    }

    /** Whether Spring Data 4 generated the class ahead of time, to implement a repository's query methods. */
    private static boolean isGenerated(Class<?> implementation) {
        Class<?> parent = implementation.getSuperclass();
        return parent != null && isSpringDatas(parent, ".*AotRepositoryFragmentSupport");
    }

    /** Each store has a class of its own for the same job. */
    private static boolean isSpringDatas(Class<?> type, String simpleName) {
        return type.getName().startsWith("org.springframework.data.")
                && type.getSimpleName().matches(simpleName);
    }

    private boolean hasNamedQuery(String name) {
        return beans.getBeanProvider(NamedQueries.class).stream().anyMatch(file -> file.hasQuery(name))
                || beans.getBeanProvider(DataAccess.class).stream().anyMatch(it -> it.hasNamedQuery(name));
    }

    private static NotInferableException runsNamedQuery(Class<?> entity) {
        return NotInferableException.forMethod("the method runs a @Query or a named query", entity);
    }

    private static IllegalStateException refusal(AnnotatedMethod<BloomGuarded> method, NotInferableException cause) {
        return new IllegalStateException(method.place() + ": " + cause.getMessage());
    }

    private record DerivedOnly(AnnotatedMethod<BloomGuarded> guarded)
            implements QueryCreationListener<RepositoryQuery> {

        @Override
        public void onCreation(RepositoryQuery query) {
            // QueryMethod does not expose its Method, but its text is that of the Method.
            if (!isSpringDatas(query.getClass(), ".*PartTree.*")
                    && query.getQueryMethod()
                            .toString()
                            .equals(guarded.override().toString())) {
                Class<?> entity = query.getQueryMethod().getEntityInformation().getJavaType();
                throw refusal(guarded, runsNamedQuery(entity));
            }
        }
    }
}
