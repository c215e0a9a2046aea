package dev.bloomguard.spring.internal.mapping;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.mapping.DataAccess.RejectionResult;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Every {@link DataAccess} of an application, asked in turn. */
public final class Frameworks {

    private static final String NAME_A_GUARD = "name a guard, as in @BloomGuarded(\"users\"), and give it a source, as"
            + " in bloom-guard.guards.users.query=select id from users.";

    private final List<DataAccess> all;

    public Frameworks(List<DataAccess> all) {
        this.all = List.copyOf(all);
    }

    /** Finds the guard of a method whose annotation is bare, or names an entity or a table. */
    public InferredGuard infer(AnnotatedMethod<BloomGuarded> method) {
        for (DataAccess framework : all) {
            InferredGuard inferred = framework.infer(method);
            if (inferred != null) {

                return inferred;
            }
        }
        if (InferredGuard.namesEntity(method.annotation())) {
            throw unknownEntity(method.annotation().entity().getName());
        }
        throw new IllegalArgumentException(
                "It names no guard, and the guard cannot be inferred: the bean is not a Spring"
                        + " Data JPA repository, one of Spring Data JDBC, R2DBC or MongoDB, or a MyBatis-Plus mapper or service. Say"
                        + " what the method looks up, as in @BloomGuarded(table = \"product\", column = \"sku\") or"
                        + " @BloomGuarded(entity = Product.class, attribute = \"sku\"), or " + NAME_A_GUARD);
    }

    /** Finds the keys of a guard whose settings have an {@code entity} and an {@code attribute}. */
    public MappedKeys attribute(String guardName, String entity, String attribute) {
        for (DataAccess framework : all) {
            MappedKeys keys = framework.attribute(guardName, entity, attribute);
            if (keys != null) {

                return keys;
            }
        }
        throw unknownEntity(entity);
    }

    private IllegalArgumentException unknownEntity(String entity) {
        List<String> known = all.stream()
                .map(DataAccess::describeEntities)
                .filter(Objects::nonNull)
                .toList();
        if (known.isEmpty()) {
            return new IllegalArgumentException(
                    "entity needs JPA on Hibernate, MyBatis-Plus, or Spring Data JDBC, R2DBC or"
                            + " MongoDB, which this application lacks. Use table and column in the annotation, or a query.");
        }
        return new IllegalArgumentException(entity + " is not one of " + String.join(", nor one of ", known)
                + ". Use one of those, or " + NAME_A_GUARD);
    }

    /** See {@link DataAccess#connectionsInUse}. */
    public List<Connection> connectionsInUse() {
        List<Connection> connections = new ArrayList<>(0);
        all.forEach(framework -> connections.addAll(framework.connectionsInUse()));
        return connections;
    }

    /** See {@link DataAccess#mayHoldUnsentRows}. */
    public boolean mayHoldUnsentRows() {
        return all.stream().anyMatch(DataAccess::mayHoldUnsentRows);
    }

    /** See {@link DataAccess#flush}. */
    public boolean flush() {
        return all.stream().allMatch(DataAccess::flush);
    }

    /** Whether the method's statement locks what it reads, so that it must run even for an absent key. */
    public boolean locks(AnnotatedMethod<BloomGuarded> method) {
        return all.stream().anyMatch(it -> it.locks(method));
    }

    /** The frameworks' parts in a rejection of this method. */
    public List<RejectionResult> rejectionsOf(AnnotatedMethod<BloomGuarded> method) {
        return all.stream()
                .map(it -> it.rejectionOf(method))
                .filter(Objects::nonNull)
                .toList();
    }
}
