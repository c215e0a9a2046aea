package dev.bloomguard.spring.internal.mapping.mybatis;

import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.mapper.Mapper;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.SelectProvider;
import org.apache.ibatis.session.Configuration;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Finds the MyBatis-Plus entity and column behind a method or a guard's settings. */
final class PlusEntities {

    static final List<String> MAPPER_METHODS = List.of("selectById", "selectByIds", "selectBatchIds");
    private static final List<String> SERVICE_METHODS = List.of("getById", "getOptById", "listByIds");

    /** Known by name, because they have moved between releases. The entity is their only type parameter. */
    private static final List<Class<?>> SERVICE_TYPES = Stream.of(
                    "com.baomidou.mybatisplus.extension.repository.IRepository",
                    "com.baomidou.mybatisplus.extension.service.IService")
            .filter(MybatisAccess::isPresent)
            .<Class<?>>map(name -> ClassUtils.resolveClassName(name, PlusEntities.class.getClassLoader()))
            .toList();

    private final ListableBeanFactory beans;
    private final MybatisFactories factories;
    private final Map<String, EntityColumn> columns = new ConcurrentHashMap<>();

    PlusEntities(ListableBeanFactory beans, MybatisFactories factories) {
        this.beans = beans;
        this.factories = factories;
    }

    @Nullable
    InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        BloomGuarded annotation = method.annotation();
        if (InferredGuard.namesEntity(annotation)) {
            return guardOf(method, annotation.entity(), annotation.attribute().strip(), InferredGuard.AS_ANNOTATED);
        }
        boolean isMapper = BaseMapper.class.isAssignableFrom(method.beanType());
        Class<?> entity = (isMapper ? Stream.<Class<?>>of(Mapper.class) : SERVICE_TYPES.stream())
                .map(type -> entityOf(method.beanType(), type))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (entity == null) {
            return null;
        }
        List<String> byId = isMapper ? MAPPER_METHODS : SERVICE_METHODS;
        if (!byId.contains(method.method().getName()) || method.method().getParameterCount() != 1) {
            throw notInferable("only " + String.join(", ", byId) + " are known to look up the id", entity);
        }
        InferredGuard guard = guardOf(method, entity, "", 0);
        if (guard == null) {
            throw new IllegalArgumentException(entity.getName() + " has no BaseMapper among the beans. Add one, or name"
                    + " a guard that has a query, as in @BloomGuarded(\"users\").");
        }
        if (isMapper && hasSqlOfItsOwn(method)) {
            throw notInferable("the method has SQL of its own, which may look up anything", entity);
        }
        return guard;
    }

    private static IllegalArgumentException notInferable(String cause, Class<?> entity) {
        return new IllegalArgumentException("The guard cannot be inferred: " + cause + ". Say what the method looks up,"
                + " as in @BloomGuarded(entity = " + entity.getSimpleName() + ".class, attribute = \"id\").");
    }

    private boolean hasSqlOfItsOwn(AnnotatedMethod<BloomGuarded> annotated) {
        Method method = annotated.override();
        if (method.getAnnotationsByType(Select.class).length + method.getAnnotationsByType(SelectProvider.class).length
                > 0) {
            return true;
        }
        String statement = method.getDeclaringClass().getName() + "." + method.getName();
        return factories.configurations().stream()
                .filter(configuration -> configuration.hasStatement(statement, false))
                .map(configuration ->
                        configuration.getMappedStatement(statement, false).getResource())
                .anyMatch(resource -> resource != null && resource.contains(".xml"));
    }

    private @Nullable InferredGuard guardOf(
            AnnotatedMethod<BloomGuarded> method, Class<?> entity, String attribute, int keyParameter) {
        List<Configuration> homes = homesOf(entity);
        if (homes.isEmpty()) {
            return null;
        }
        TableInfo table = TableInfoHelper.getTableInfo(entity);
        String property = attribute.isEmpty() ? EntityColumn.idOf(table) : attribute;
        String name = InferredGuard.nameOf(method.annotation(), entity.getSimpleName() + "." + property);
        return new InferredGuard(name, keyParameter, column(name, table, property, homes));
    }

    @Nullable
    EntityColumn attribute(String guardName, String entity, String attribute) {
        List<Class<?>> found = entities(type -> Stream.of(type.getName(), type.getCanonicalName(), type.getSimpleName())
                        .anyMatch(entity::equalsIgnoreCase))
                .toList();
        if (found.size() > 1) {
            throw new IllegalArgumentException(entity + " is more than one entity: "
                    + found.stream().map(Class::getName).toList() + ". Give its full name.");
        }
        return found.isEmpty()
                ? null
                : column(guardName, TableInfoHelper.getTableInfo(found.get(0)), attribute, homesOf(found.get(0)));
    }

    /** Every method of one guard gets the same object. A clash of names is for the caller to report. */
    private EntityColumn column(String guardName, TableInfo table, String property, List<Configuration> homes) {
        return columns.computeIfAbsent(
                guardName + " " + table.getEntityType().getName() + " " + property,
                key -> new EntityColumn(guardName, table, property, homes));
    }

    Set<String> names() {
        return new TreeSet<>(entities(any -> true).map(Class::getSimpleName).toList());
    }

    private Stream<Class<?>> entities(Predicate<Class<?>> wanted) {
        registerMappers(wanted);
        return factories.configurations().stream()
                .flatMap(PlusEntities::entitiesOf)
                .filter(wanted)
                .distinct();
    }

    /** The configurations that have a mapper for the entity. */
    private List<Configuration> homesOf(Class<?> entity) {
        registerMappers(entity::equals);
        return factories.configurations().stream()
                .filter(configuration -> entitiesOf(configuration).anyMatch(entity::equals))
                .toList();
    }

    /**
     * MyBatis-Plus maps an entity when the factory bean of its mapper is created. The mapper itself is left alone, since
     * it may be the very bean whose annotations are being read.
     */
    private void registerMappers(Predicate<Class<?>> wanted) {
        for (String name : BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, Mapper.class)) {
            Class<?> type = beans.getType(name);
            Class<?> entity = type == null ? null : entityOf(type, Mapper.class);
            if (entity != null && wanted.test(entity)) {
                String factory = BeanFactory.FACTORY_BEAN_PREFIX + name;
                if (beans.containsBean(factory)) {
                    var unused = beans.getBean(factory);
                } else if (factories.configurations().stream()
                        .flatMap(PlusEntities::entitiesOf)
                        .noneMatch(entity::equals)) {
                    var unused = beans.getBean(name);
                }
            }
        }
    }

    private static Stream<Class<?>> entitiesOf(Configuration configuration) {
        return Arrays.stream(configuration.getMapperRegistry().getMappers().toArray(Class<?>[]::new))
                .<Class<?>>map(mapper -> entityOf(mapper, Mapper.class))
                .filter(entity -> entity != null && TableInfoHelper.getTableInfo(entity) != null);
    }

    private static @Nullable Class<?> entityOf(Class<?> type, Class<?> generic) {
        return ResolvableType.forClass(type).as(generic).resolveGeneric(0);
    }
}
