package dev.bloomguard.spring.internal.mapping.jpa;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.GuardedMethods;
import dev.bloomguard.spring.internal.mapping.DataAccess;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.LockingReads;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.mapping.NotInferableException;
import dev.bloomguard.spring.internal.mapping.data.MethodKey;
import jakarta.persistence.Entity;
import jakarta.persistence.LockModeType;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.data.jpa.repository.Lock;
import org.springframework.data.jpa.repository.Query;
import org.springframework.util.ClassUtils;

/** Finds the entity and attribute behind a repository method or a guard's settings. */
public final class JpaAccess implements DataAccess {

    private static final boolean SPRING_DATA = ClassUtils.isPresent(
            "org.springframework.data.jpa.repository.JpaRepository", JpaAccess.class.getClassLoader());

    private record Mapped(PersistenceUnit unit, EntityPersister entity) {}

    private final ListableBeanFactory beans;
    private final GuardedMethods guardedMethods;
    private final Map<String, EntityKey> sources = new ConcurrentHashMap<>();

    public JpaAccess(ListableBeanFactory beans, GuardedMethods guardedMethods) {
        this.beans = beans;

        this.guardedMethods = guardedMethods;
    }

    @Override
    public String describeEntities() {
        Set<String> known = new TreeSet<>();
        entities().forEach(mapped -> known.add(mapped.entity().getMappedClass().getSimpleName()));
        return "Hibernate's entities, which are " + known;
    }

    @Override
    public @Nullable InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        return InferredGuard.isBare(method.annotation()) ? inferFromRepository(method) : inferFromAnnotation(method);
    }

    private @Nullable InferredGuard inferFromRepository(AnnotatedMethod<BloomGuarded> method) {
        var repository = SPRING_DATA ? MethodKey.RepositoryTypes.of(method.beanType()) : null;
        if (repository == null) {
            return null;
        }
        Class<?> type = repository.entity();
        Mapped mapped = find(type);
        if (mapped == null) {
            throw new IllegalArgumentException(type.getName() + " is not one of " + describeEntities()
                    + ". Use one of those, or name a guard that has a query, as in @BloomGuarded(\"users\").");
        }
        MethodKey key = MethodKey.of(method, repository);
        return guardOf(method, mapped, key.attribute(), key.parameter());
    }

    private @Nullable InferredGuard inferFromAnnotation(AnnotatedMethod<BloomGuarded> method) {
        Mapped mapped = find(method.annotation().entity());
        if (mapped == null) {
            return null;
        }
        String attribute = method.annotation().attribute().strip();
        return guardOf(method, mapped, attribute.isEmpty() ? null : attribute, InferredGuard.AS_ANNOTATED);
    }

    private InferredGuard guardOf(
            AnnotatedMethod<BloomGuarded> method, Mapped mapped, @Nullable String path, int keyParameter) {
        String attribute = path != null ? path : EntityKey.idName(mapped.entity());
        String name = InferredGuard.nameOf(
                method.annotation(), mapped.entity().getMappedClass().getSimpleName() + "." + attribute);
        EntityKey source = source(name, mapped, attribute);
        if (InferredGuard.ignoresCase(method)) {
            source.ignoreCase();
        }

        return new InferredGuard(name, keyParameter, source);
    }

    @Override
    public @Nullable MappedKeys attribute(String guardName, String entity, String attribute) {
        Mapped mapped = find(entity, candidate -> namesOf(candidate).anyMatch(entity::equalsIgnoreCase));
        return mapped == null ? null : source(guardName, mapped, attribute);
    }

    @Override
    public List<Connection> connectionsInUse() {
        return ThreadSessions.connections();
    }

    @Override
    public boolean mayHoldUnsentRows() {
        return ThreadSessions.any(ThreadSessions::mayHoldUnsentRows);
    }

    @Override
    public boolean flush() {
        return ThreadSessions.flush();
    }

    @Override
    public boolean locks(AnnotatedMethod<BloomGuarded> method) {
        return List.of(method.override().getParameterTypes()).contains(LockModeType.class)
                || (SPRING_DATA && method.declarations().anyMatch(JpaAccess::isLockingQuery));
    }

    @Override
    public boolean hasNamedQuery(String name) {
        return PersistenceUnit.allIn(beans).stream().anyMatch(unit -> unit.hasNamedQuery(name));
    }

    private static boolean isLockingQuery(Method declaration) {
        Lock lock = AnnotatedElementUtils.findMergedAnnotation(declaration, Lock.class);
        Query query = AnnotatedElementUtils.findMergedAnnotation(declaration, Query.class);
        return (lock != null && lock.value() != LockModeType.NONE) || (query != null && LockingReads.in(query.value()));
    }

    private EntityKey source(String name, Mapped mapped, String attribute) {
        EntityKey key = new EntityKey(name, mapped.unit(), mapped.entity(), attribute);
        if (!sources.containsKey(name)
                && guardedMethods.all().stream()
                        .anyMatch(
                                it -> it.annotation().value().strip().equals(name) && InferredGuard.ignoresCase(it))) {
            key.ignoreCase();
        }
        EntityKey source = sources.computeIfAbsent(name, first -> key);
        if (!source.isSameAs(key)) {
            throw new IllegalArgumentException("The name '" + name + "' is taken by the guard of another attribute, "
                    + source + ". Give this one a name, as in @BloomGuarded(value = \"other\", entity = "
                    + mapped.entity().getMappedClass().getSimpleName() + ".class, attribute = \"" + attribute + "\").");
        }
        return source;
    }

    private List<Mapped> entities() {
        List<Mapped> all = new ArrayList<>();
        for (PersistenceUnit unit : PersistenceUnit.allIn(beans)) {
            unit.hibernate().getMappingMetamodel().forEachEntityDescriptor(entity -> all.add(new Mapped(unit, entity)));
        }
        return all;
    }

    private @Nullable Mapped find(Class<?> type) {
        return find(type.getName(), entity -> entity.getMappedClass() == type);
    }

    private @Nullable Mapped find(String name, Predicate<EntityPersister> matches) {
        List<Mapped> found = entities().stream()
                .filter(mapped -> matches.test(mapped.entity()))
                .toList();
        if (found.isEmpty()) {
            return null;
        }
        if (found.stream().map(Mapped::entity).distinct().count() > 1) {
            throw NotInferableException.forMapping(name
                    + " is more than one entity, or is mapped by more than one entity manager"
                    + " factory: "
                    + found.stream().map(it -> it.entity().getEntityName()).toList());
        }
        return found.get(0);
    }

    private static Stream<String> namesOf(EntityPersister entity) {
        Class<?> type = entity.getMappedClass();
        Entity annotation = type.getAnnotation(Entity.class);
        return Stream.of(
                entity.getEntityName(),
                type.getCanonicalName(),
                type.getSimpleName(),
                annotation == null ? null : annotation.name());
    }
}
