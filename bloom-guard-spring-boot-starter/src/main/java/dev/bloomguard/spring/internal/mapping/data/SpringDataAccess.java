package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import dev.bloomguard.spring.internal.mapping.DataAccess;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.mapping.NotInferableException;
import dev.bloomguard.spring.internal.mapping.data.MethodKey.RepositoryTypes;
import java.lang.reflect.AnnotatedElement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanReference;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.repository.core.support.RepositoryFactoryBeanSupport;
import org.springframework.util.ClassUtils;

/** Finds the guard behind a repository or an entity of Spring Data JDBC, R2DBC or MongoDB. */
public final class SpringDataAccess implements DataAccess, Ordered {
    private static final String DATA = "org.springframework.data.";
    private static final String TABLE = DATA + "relational.core.mapping.Table";
    private static final String DOCUMENT = DATA + "mongodb.core.mapping.Document";

    /** A module of Spring Data, known by the names of its types because the application may lack it. */
    private enum Store {
        JDBC("jdbc", "Jdbc", "convert.JdbcConverter", TABLE),
        R2DBC("r2dbc", "R2dbc", "R2dbcEntityOperations", TABLE),
        MONGO("mongodb", "Mongo", "MongoOperations", DOCUMENT),
        REACTIVE_MONGO("mongodb", "ReactiveMongo", "ReactiveMongoOperations", DOCUMENT);

        final String module;
        final String factory;
        final String template;
        final String entityMark;

        Store(String module, String prefix, String template, String entityMark) {
            this.module = module;
            this.factory = DATA + module + ".repository.support." + prefix + "RepositoryFactoryBean";
            this.template = DATA + module + ".core." + template;
            this.entityMark = entityMark;
        }
    }

    private record Repository(String name, Class<?> type, RepositoryTypes declared, Store store) {}

    private final ConfigurableListableBeanFactory beans;
    private final Map<List<Object>, MappedKeys> guards = new ConcurrentHashMap<>();

    public SpringDataAccess(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Before JPA, which takes every repository for its own. */
    @Override
    public int getOrder() {
        return 0;
    }

    @Override
    public String describeEntities() {
        return "the classes with Spring Data's @Table or @Document, or a repository of its JDBC, R2DBC or MongoDB module";
    }

    @Override
    public @Nullable InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        Class<?> entity = method.annotation().entity();
        boolean bare = InferredGuard.isBare(method.annotation());
        List<Repository> repositories = repositories().stream()
                .filter(it -> bare || it.declared().entity() == entity)
                .toList();
        List<Repository> own = repositories.stream()
                .filter(it -> it.type().isAssignableFrom(method.beanType()))
                .toList();
        if (!own.isEmpty()) {
            RepositoryTypes declared = own.get(0).declared();
            MethodKey key = bare ? MethodKey.of(method, declared) : MethodKey.asAnnotated(method);
            return guardOf(method, declared.entity(), key, own.stream().flatMap(this::templatesOf));
        }
        if (bare || isMarked(entity, "jakarta.persistence.Entity")) {
            return null;
        }
        // A service does not show which template it uses, so a key must be absent in all.
        Stream<Object> templates = Stream.of(Store.values())
                .filter(store -> repositories.isEmpty()
                        ? isMarked(entity, store.entityMark)
                        : repositories.stream().anyMatch(it -> it.store().module.equals(store.module)))
                .flatMap(this::templatesOf);
        return guardOf(method, entity, MethodKey.asAnnotated(method), templates);
    }

    private @Nullable InferredGuard guardOf(
            AnnotatedMethod<BloomGuarded> method, Class<?> entity, MethodKey key, Stream<Object> found) {
        List<Object> templates = found.distinct().toList();
        InferredGuard guard = null;
        for (Object template : templates) {
            if (is(template, Store.JDBC)) {
                if (templates.size() > 1) {
                    throw NotInferableException.forMapping(entity.getSimpleName() + " may be in more than one store");
                }
                Attribute attribute = JdbcKeys.attribute(template, entity, key.attribute());
                String name = InferredGuard.nameOf(method.annotation(), attribute.toString());
                var keys = (JdbcKeys) guards.computeIfAbsent(
                        List.of(name, attribute), first -> new JdbcKeys(name, attribute, template, beans));
                keys.prepareFor(method);
                return new InferredGuard(name, key.parameter(), keys);
            }
            List<StoreKeys.Lookup> lookups = is(template, Store.R2DBC)
                    ? R2dbcLookup.of(template, entity, key.attribute())
                    : MongoLookup.of(template, entity, key.attribute(), method);
            String name = InferredGuard.nameOf(
                    method.annotation(), lookups.get(0).attribute().toString());
            var keys = (StoreKeys) guards.computeIfAbsent(
                    List.of(name, entity, lookups.get(0).attribute().path()), first -> new StoreKeys(name));
            keys.add(lookups);
            guard = new InferredGuard(name, key.parameter(), keys);
        }
        return guard;
    }

    /** Reads only their definitions, since one of them may be the very bean that is being created. */
    private List<Repository> repositories() {
        List<Repository> all = new ArrayList<>();
        for (String factory : beans.getBeanNamesForType(RepositoryFactoryBeanSupport.class, true, false)) {
            String name = factory.substring(BeanFactory.FACTORY_BEAN_PREFIX.length());
            Class<?> type = beans.getType(name);
            RepositoryTypes declared = type == null ? null : RepositoryTypes.of(type);
            Store store = storeOf(beans.getType(factory));
            if (type != null && declared != null && store != null) {
                all.add(new Repository(name, type, declared, store));
            }
        }
        return all;
    }

    static boolean supports(Class<?> factoryBean) {
        return storeOf(factoryBean) != null;
    }

    private static @Nullable Store storeOf(@Nullable Class<?> factoryBean) {
        return Stream.of(Store.values())
                .filter(store -> Supertypes.include(factoryBean, Set.of(store.factory)))
                .findFirst()
                .orElse(null);
    }

    /** The one that its definition refers to, as under {@code mongoTemplateRef}, or else all of its store's. */
    private Stream<Object> templatesOf(Repository repository) {
        List<Object> referred = beans.getMergedBeanDefinition(repository.name()).getPropertyValues().stream()
                .filter(it -> it.getName().matches("(entity|mongo|reactiveMongo)Operations"))
                .flatMap(it -> it.getValue() instanceof BeanReference template
                        ? Stream.of(beans.getBean(template.getBeanName()))
                        : Stream.empty())
                .toList();
        return referred.isEmpty() ? templatesOf(repository.store()) : referred.stream();
    }

    private Stream<Object> templatesOf(Store store) {
        ClassLoader loader = beans.getBeanClassLoader();
        return ClassUtils.isPresent(store.template, loader)
                ? beans.getBeanProvider(ClassUtils.resolveClassName(store.template, loader)).stream()
                        .map(Object.class::cast)
                : Stream.empty();
    }

    private static boolean is(Object template, Store store) {
        return Supertypes.include(template.getClass(), Set.of(store.template));
    }

    private static boolean isMarked(AnnotatedElement element, String annotation) {
        return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .isPresent(annotation);
    }

    @Override
    public boolean locks(AnnotatedMethod<BloomGuarded> method) {
        return isMarked(method.override(), DATA + "relational.repository.Lock");
    }
}
