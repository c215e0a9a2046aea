package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.access.InferredGuard;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethods;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.data.jpa.repository.query.PartTreeJpaQuery;
import org.springframework.data.jpa.repository.support.JpaRepositoryFactoryBean;
import org.springframework.data.jpa.repository.support.SimpleJpaRepository;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.RepositoryDefinition;
import org.springframework.data.repository.core.RepositoryInformation;
import org.springframework.data.repository.core.support.AbstractRepositoryMetadata;
import org.springframework.data.repository.core.support.QueryCreationListener;
import org.springframework.data.repository.core.support.RepositoryFactoryBeanSupport;
import org.springframework.data.repository.query.RepositoryQuery;
import org.springframework.util.ClassUtils;

/**
 * A guard is inferred from a method's name, but a named query or a custom implementation can take the name's place.
 * Only Spring Data knows, as it creates the repository, so this listens and refuses those methods.
 */
public final class RepositoryCheck implements BeanPostProcessor, SmartInitializingSingleton {

    private final ListableBeanFactory beans;
    private final AnnotatedMethods<BloomGuarded> guardedMethods = new AnnotatedMethods<>(BloomGuarded.class);

    public RepositoryCheck(ListableBeanFactory beans) {
        this.beans = beans;
    }

    /** The domain type of a repository interface or its proxy; null for any other type. */
    static @Nullable Class<?> entityOf(Class<?> beanType) {
        return Stream.of(ClassUtils.getAllInterfacesForClass(beanType))
                .filter(type ->
                        Repository.class.isAssignableFrom(type) || type.isAnnotationPresent(RepositoryDefinition.class))
                .findFirst()
                .map(type -> AbstractRepositoryMetadata.getMetadata(type).getDomainType())
                .orElse(null);
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof RepositoryFactoryBeanSupport<?, ?, ?> repository) {
            for (AnnotatedMethod<BloomGuarded> method : bareMethods(repository.getObjectType())) {
                if (!(bean instanceof JpaRepositoryFactoryBean)) {
                    throw refusal(method, new NotInferable("the bean is not a Spring Data JPA repository"));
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

    private static void check(AnnotatedMethod<BloomGuarded> guarded, RepositoryInformation repository) {
        Method method = guarded.override();
        boolean builtIn = !method.isDefault()
                && MethodKey.BY_ID.contains(method.getName())
                && repository.getTargetClassMethod(method).getDeclaringClass() == SimpleJpaRepository.class;
        if (!builtIn && !repository.isQueryMethod(method)) {
            String cause = "it is a default method, or has another implementation of its own";
            throw refusal(guarded, new NotInferable(cause, repository.getDomainType()));
        }
    }

    private static IllegalStateException refusal(AnnotatedMethod<BloomGuarded> method, NotInferable cause) {
        return new IllegalStateException(method.place() + ": " + cause.getMessage());
    }

    private record DerivedOnly(AnnotatedMethod<BloomGuarded> guarded)
            implements QueryCreationListener<RepositoryQuery> {

        @Override
        public void onCreation(RepositoryQuery query) {
            // A query method shows its Method only as text.
            if (!(query instanceof PartTreeJpaQuery)
                    && query.getQueryMethod()
                            .toString()
                            .equals(guarded.override().toString())) {
                Class<?> entity = query.getQueryMethod().getEntityInformation().getJavaType();
                throw refusal(guarded, new NotInferable("the method runs a @Query or a named query", entity));
            }
        }
    }
}
