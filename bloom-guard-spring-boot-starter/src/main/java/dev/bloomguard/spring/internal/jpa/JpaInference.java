package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.AnnotatedMethod;
import dev.bloomguard.spring.internal.EntityInference;
import dev.bloomguard.spring.internal.EntitySource;
import jakarta.persistence.Entity;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hibernate.persister.entity.EntityPersister;
import org.springframework.util.ClassUtils;

/** Finds the entity and attribute behind a repository method or a guard's settings. */
public final class JpaInference implements EntityInference {

    private static final Pattern WORD_BREAK =
            Pattern.compile("(?<=[\\p{Ll}\\d])(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})|[._$]+");
    private static final Pattern IGNORES_CASE = Pattern.compile("Ignor(e|ing)Case");
    private static final boolean SPRING_DATA = ClassUtils.isPresent(
            "org.springframework.data.jpa.repository.JpaRepository", JpaInference.class.getClassLoader());

    private record Mapped(PersistenceUnit unit, EntityPersister entity) {}

    private final PersistenceUnits units;
    private final Supplier<List<AnnotatedMethod<BloomGuarded>>> guardedMethods;
    private final Map<String, AttributeSource> sources = new ConcurrentHashMap<>();

    public JpaInference(PersistenceUnits units, Supplier<List<AnnotatedMethod<BloomGuarded>>> guardedMethods) {
        this.units = units;
        this.guardedMethods = guardedMethods;
    }

    @Override
    public Lookup infer(Class<?> beanType, Method method) {
        Class<?> type = SPRING_DATA ? RepositoryCheck.entityOf(beanType) : null;
        if (type == null) {
            throw new NotInferable("the bean is not a Spring Data JPA repository");
        }
        Mapped mapped = find(type.getName(), entity -> entity.getMappedClass() == type);
        MethodKey key = MethodKey.of(method, type);
        String attribute = key.attribute() != null ? key.attribute() : EntityKey.idName(mapped.entity());
        String name = WORD_BREAK
                .matcher(type.getSimpleName() + "." + attribute)
                .replaceAll("-")
                .toLowerCase(Locale.ROOT);
        AttributeSource source = source(name, mapped, attribute);
        if (key.ignoresCase()) {
            source.ignoreCase();
        }
        return new Lookup(name, key.parameter(), source);
    }

    @Override
    public EntitySource source(String guardName, String entity, String attribute) {
        Mapped mapped = find(entity, candidate -> namesOf(candidate).anyMatch(entity::equalsIgnoreCase));
        return source(guardName, mapped, attribute);
    }

    /** The names of the guards that bare annotations bring. */
    public Collection<String> inferredNames() {
        return guardedMethods.get().stream()
                .filter(found -> found.annotation().value().isBlank())
                .map(found -> found.read(() -> infer(found.beanType(), found.method())))
                .map(Lookup::guardName)
                .toList();
    }

    private AttributeSource source(String name, Mapped mapped, String attribute) {
        EntityKey key = new EntityKey(mapped.entity(), attribute);
        if (!sources.containsKey(name)) {
            AttributeSource source = new AttributeSource(name, mapped.unit(), key);
            if (isNamedByMethodThatIgnoresCase(name)) {
                source.ignoreCase();
            }
            sources.putIfAbsent(name, source);
        }
        AttributeSource source = Objects.requireNonNull(sources.get(name));
        if (!source.key().isSameAs(key)) {
            throw new NotInferable(
                    "the name '" + name + "' is taken by the guard of another attribute, " + source.key(),
                    mapped.entity().getMappedClass());
        }
        return source;
    }

    private boolean isNamedByMethodThatIgnoresCase(String name) {
        return guardedMethods.get().stream()
                .anyMatch(found -> found.annotation().value().strip().equals(name)
                        && IGNORES_CASE.matcher(found.method().getName()).find());
    }

    private Mapped find(String name, Predicate<EntityPersister> matches) {
        List<Mapped> all = units.all().stream()
                .flatMap(unit -> unit.entities().stream().map(entity -> new Mapped(unit, entity)))
                .toList();
        List<Mapped> found =
                all.stream().filter(mapped -> matches.test(mapped.entity())).toList();
        if (found.isEmpty()) {
            Set<String> known = new TreeSet<>();
            all.forEach(mapped -> known.add(mapped.entity().getMappedClass().getSimpleName()));
            throw new IllegalArgumentException(name + " is not one of Hibernate's entities, which are " + known
                    + ". Use one of those, or name a guard that has a query, as in @BloomGuarded(\"users\").");
        }
        if (found.stream().map(Mapped::entity).distinct().count() > 1) {
            throw new NotInferable(name + " is more than one entity, or is mapped by more than one entity manager"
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
