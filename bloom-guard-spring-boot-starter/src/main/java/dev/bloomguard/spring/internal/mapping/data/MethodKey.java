package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.NotInferableException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.annotation.QueryAnnotation;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.RepositoryDefinition;
import org.springframework.data.repository.core.support.AbstractRepositoryMetadata;
import org.springframework.data.repository.query.Param;
import org.springframework.data.repository.query.parser.Part;
import org.springframework.data.repository.query.parser.PartTree;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What a repository method's name says about its key: that it finds nothing unless an attribute equals a parameter.
 *
 * @param attribute a path with dots, or null for the id
 */
public record MethodKey(@Nullable String attribute, int parameter) {

    static final Set<String> BY_ID = Set.of("findById", "existsById", "findAllById");

    private static final Set<String> NOT_BOUND = Set.of(
            "java.lang.Class",
            "org.springframework.data.domain.Pageable",
            "org.springframework.data.domain.Sort",
            "org.springframework.data.domain.Limit",
            "org.springframework.data.domain.ScrollPosition",
            "org.springframework.data.mongodb.core.query.Collation");

    /** For an annotation that names its entity. */
    static MethodKey asAnnotated(AnnotatedMethod<BloomGuarded> method) {
        String attribute = method.annotation().attribute().strip();
        return new MethodKey(attribute.isEmpty() ? null : attribute, InferredGuard.AS_ANNOTATED);
    }

    public static MethodKey of(AnnotatedMethod<BloomGuarded> guarded, RepositoryTypes repository) {
        Method method = guarded.method();
        Class<?> entity = repository.entity();
        if (declaresQuery(method)) {
            throw NotInferableException.forMethod("the method has a @Query or a @Procedure", entity);
        }
        List<MethodKey> candidates =
                looksUpId(guarded, repository) ? List.of(new MethodKey(null, 0)) : equalities(method, entity);
        String chosen = guarded.annotation().key().strip();
        List<MethodKey> keys = candidates.stream()
                .filter(key -> chosen.isEmpty() || key.names(method).anyMatch(name -> chosen.equals("#" + name)))
                .toList();
        if (keys.size() == 1) {
            return keys.get(0);
        }
        if (candidates.isEmpty()) {
            throw NotInferableException.forMethod(
                    "the method compares no attribute for equality or with In, booleans aside", entity);
        }
        List<String> choices = candidates.stream()
                .map(key -> "key = \"#" + key.names(method).findFirst().orElseThrow() + "\"")
                .toList();
        throw new IllegalArgumentException("An inferred guard takes one parameter as its key. Say which, with "
                + String.join(" or ", choices) + ", or name a guard, as in @BloomGuarded(\"users\").");
    }

    /** Spring Data marks a few annotations as queries that only add to a derived one. */
    static boolean declaresQuery(Method method) {
        return MergedAnnotations.from(method).stream(QueryAnnotation.class)
                .anyMatch(mark -> !mark.getRoot()
                        .getType()
                        .getName()
                        .matches("org\\.springframework\\..*\\.(Lock|Meta|ReadPreference)"));
    }

    /**
     * Whether Spring Data takes the method for its own lookup by id. With a parameter of another type than the id's, it
     * derives a query from the name instead, on an attribute that is called id.
     */
    private static boolean looksUpId(AnnotatedMethod<BloomGuarded> guarded, RepositoryTypes repository) {
        Method method = guarded.override();
        if (!BY_ID.contains(method.getName()) || guarded.parameterCount() != 1) {
            return false;
        }
        Class<?> erased = method.getParameterTypes()[0];
        return method.getName().equals("findAllById")
                ? erased == Iterable.class
                : erased == Object.class
                        || ClassUtils.isAssignable(guarded.parameterType(0).toClass(), repository.id());
    }

    private static List<MethodKey> equalities(Method method, Class<?> entity) {
        PartTree tree = parse(method, entity);
        if (tree.isDelete()) {
            throw NotInferableException.forMethod("the method deletes", entity);
        }
        if (tree.stream().count() > 1) {
            throw NotInferableException.forMethod("with Or, a row can match without the key", entity);
        }
        Class<?>[] types = method.getParameterTypes();
        // Spring Data's other types, such as a Range for Between, leave it open which parameter belongs to which
        // attribute.
        int[] bound = IntStream.range(0, types.length)
                .filter(i -> !Supertypes.include(types[i], NOT_BOUND))
                .takeWhile(i -> !types[i].getName().startsWith("org.springframework.data."))
                .toArray();
        List<MethodKey> keys = new ArrayList<>();
        int next = 0;
        for (Part part : tree.getParts()) {
            boolean equality = part.getType() == Part.Type.SIMPLE_PROPERTY || part.getType() == Part.Type.IN;
            if (equality && next < bound.length && !isFlag(types[bound[next]])) {
                keys.add(new MethodKey(pathOf(part), bound[next]));
            }
            next += part.getNumberOfArguments();
        }
        return keys;
    }

    private static PartTree parse(Method method, Class<?> entity) {
        try {
            return new PartTree(method.getName(), entity);
        } catch (RuntimeException notDerived) {
            throw NotInferableException.forMethod(
                    "Spring Data derives no query from its name (" + notDerived.getMessage() + ")", entity);
        }
    }

    private static boolean isFlag(Class<?> type) {
        return type == boolean.class || type == Boolean.class;
    }

    /** Spring Data 4 moved {@code PropertyPath} to another package, so a compiled call would link with one line only. */
    private static String pathOf(Part part) {
        Method getProperty = ClassUtils.getMethod(Part.class, "getProperty");
        Method toDotPath = ClassUtils.getMethod(getProperty.getReturnType(), "toDotPath");
        return String.valueOf(ReflectionUtils.invokeMethod(toDotPath, ReflectionUtils.invokeMethod(getProperty, part)));
    }

    /** The names by which a key expression may refer to the parameter, the most readable first. */
    private Stream<String> names(Method method) {
        Parameter declared = method.getParameters()[parameter];
        Param param = declared.getAnnotation(Param.class);
        return Stream.of(
                        param == null ? null : param.value(),
                        declared.isNamePresent() ? declared.getName() : null,
                        "p" + parameter,
                        "a" + parameter)
                .filter(Objects::nonNull);
    }

    /** The entity and id types that a Spring Data repository declares. */
    public record RepositoryTypes(Class<?> entity, Class<?> id) {

        /** Reads a repository's interface or its proxy. Returns null for any other type. */
        public static @Nullable RepositoryTypes of(Class<?> beanType) {
            return Stream.of(ClassUtils.getAllInterfacesForClass(beanType))
                    .filter(type -> Repository.class.isAssignableFrom(type)
                            || type.isAnnotationPresent(RepositoryDefinition.class))
                    .findFirst()
                    .map(AbstractRepositoryMetadata::getMetadata)
                    .map(metadata -> new RepositoryTypes(metadata.getDomainType(), metadata.getIdType()))
                    .orElse(null);
        }
    }
}
