package dev.bloomguard.spring.internal;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds guards from their settings. */
public interface GuardFactory {

    /** The guards that have settings of their own. */
    Set<String> names();

    /** Builds a guard, with the source that was inferred for it, if any. */
    RegisteredGuard create(String name, @Nullable EntitySource inferred);
}
