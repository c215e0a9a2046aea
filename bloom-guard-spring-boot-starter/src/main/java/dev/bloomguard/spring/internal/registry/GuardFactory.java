package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.spring.internal.mapping.MappedKeys;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds guards from their settings. */
public interface GuardFactory {

    /** The guards that have settings of their own. */
    Set<String> names();

    /** Whether the guard's settings name an entity. */
    default boolean hasEntity(String name) {
        return false;
    }

    /** Whether the guard's settings have a query. */
    default boolean hasQuery(String name) {
        return false;
    }

    /** False for a guard that confirms every absent key with its database, and so need not be told of writes. */
    default boolean learnsWrites(String name) {
        return true;
    }

    /** Builds a guard, with the keys that were inferred for it, if any. */
    RegisteredGuard create(String name, @Nullable MappedKeys inferred);

    /** The script that installs the key log of these guards, which have been built, or that removes it. */
    default String logScript(List<String> names, boolean removes) {
        throw new UnsupportedOperationException();
    }

    /** Called when every guard has been built, and before the application serves. It may wait for some seconds. */
    default void afterAllBuilt() {}

    /** Called when every guard has been closed. */
    default void afterAllClosed() {}
}
