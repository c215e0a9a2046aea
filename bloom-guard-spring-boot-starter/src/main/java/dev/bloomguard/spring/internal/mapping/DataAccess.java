package dev.bloomguard.spring.internal.mapping;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One way of reaching data, such as JPA or MyBatis. Each is a bean in a package of its own, and an application may have
 * several. It tells the guards where an entity's keys are stored and what its framework does on the current thread. The
 * registry asks it while it builds a guard, so it must not depend on the registry and must be cheap to create.
 *
 * <p>A method returns null for what belongs to another framework. What is its own, but cannot be guarded safely, it
 * refuses with an {@link IllegalArgumentException} that gives the cause and the way out. The caller adds the place.
 */
public interface DataAccess {

    /** The entities that it maps, for error messages: "Hibernate's entities, which are [Book]". Or null. */
    default @Nullable String describeEntities() {
        return null;
    }

    /**
     * Finds the guard of a method whose annotation is bare, or names an entity or a table. It is asked more than once for a method,
     * and before a lazy bean exists. Every method with one guard name must get the same {@link MappedKeys}.
     */
    @Nullable
    InferredGuard infer(AnnotatedMethod<BloomGuarded> method);

    /** Finds the keys of a guard whose settings have an {@code entity} and an {@code attribute}. */
    default @Nullable MappedKeys attribute(String guardName, String entity, String attribute) {
        return null;
    }

    /**
     * The connections that the framework holds on the current thread, or has used in a transaction that is still open,
     * whoever manages it. Those of any database count, because two data sources may lead to one. It is asked on lookups, so
     * it does no I/O and borrows nothing.
     */
    default List<Connection> connectionsInUse() {
        return List.of();
    }

    /**
     * Whether the framework may show the current thread rows that none of its {@link #connectionsInUse} has been sent, such
     * as an entity that is not flushed, or has a transaction whose connection it cannot name.
     */
    default boolean mayHoldUnsentRows() {
        return false;
    }

    /**
     * Sends the current thread's pending writes to the database, as the framework would before a query of its own. What
     * that throws reaches the application.
     *
     * @return false if some may remain unsent
     */
    default boolean flush() {
        return true;
    }

    /** Whether the method's statement locks what it reads, as under {@code @Lock} or {@code for update}. */
    default boolean locks(AnnotatedMethod<BloomGuarded> method) {
        return false;
    }

    /** Whether the framework itself has a query of this name, such as {@code Item.findByTitle}. */
    default boolean hasNamedQuery(String name) {
        return false;
    }

    /** What the framework must do when a call of this method is rejected. It is asked once, for every guarded method. */
    default @Nullable RejectionResult rejectionOf(AnnotatedMethod<BloomGuarded> method) {
        return null;
    }

    /** Drivers and pools answer both questions from memory. Some throw for a connection that has been given back. */
    static boolean isInTransaction(Connection used) {
        try {
            return !used.isClosed() && !used.getAutoCommit();
        } catch (SQLException | IllegalStateException givenBack) {
            return false;
        }
    }

    /** A framework's part in a rejection, so that the caller cannot tell it from a query that found nothing. */
    @FunctionalInterface
    interface RejectionResult {

        /**
         * Runs on the thread that rejects, and returns what the caller gets.
         *
         * @param empty the usual result of a rejection; null if the rejection throws, and then the answer is ignored
         */
        @Nullable
        Object instead(@Nullable Object empty, @Nullable Object[] arguments);
    }
}
