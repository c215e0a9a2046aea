package dev.bloomguard.spring.internal.mapping;

import dev.bloomguard.KeySource;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.source.FormatChoice;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** An attribute of an entity or columns of a table, as the source of a guard. */
public interface MappedKeys {

    /** Where the framework stores the entity, or null if it has no single place, as with tenants. */
    default @Nullable DataSource dataSource() {
        return null;
    }

    /** Plain SQL that selects every key, or null for a store that JDBC does not reach. */
    default @Nullable String query() {
        return null;
    }

    /** Whether the {@code data-source} of the defaults applies. It is meant for queries, and does not say where an entity is. */
    default boolean takesDefaultDataSource() {
        return false;
    }

    /** False if nothing watches this framework's writes, so that the guard must not trust its filter under any sharing. */
    default boolean canLearnWrites() {
        return true;
    }

    /** Why every call of this method must pass, in words that follow its name; or null. It is asked once the guard is built. */
    default @Nullable String whyUnfitFor(AnnotatedMethod<BloomGuarded> method) {
        return null;
    }

    /** Whether the attribute is the entity's id, which the database generates if an insert leaves it out. */
    default boolean isId() {
        return false;
    }

    /** Whether the rows lie in tables whose names are chosen at run time, such as {@code orders_2026}. */
    default boolean hasDynamicTableNames() {
        return false;
    }

    /**
     * The source that scans and confirms the keys. It is not asked for if the guard's settings have a {@code query} or
     * a {@code key-source}.
     *
     * @param named the bean that {@code data-source} names, which the user says sees every row; or null
     * @throws IllegalStateException if no scan would see every row
     */
    KeySource source(FormatChoice format, @Nullable DataSource named);

    /**
     * Called once, after any {@link #source} and just before the guard is built.
     *
     * @throws IllegalStateException if the guard's methods cannot rely on the source that it was given
     */
    default void beforeBuild() {}
}
