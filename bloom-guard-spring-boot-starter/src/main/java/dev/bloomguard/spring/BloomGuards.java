package dev.bloomguard.spring;

import dev.bloomguard.BloomGuard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The application's guards, as a bean. Not for users to implement. */
public interface BloomGuards {

    /**
     * Adds the key of a row that is about to be committed. This instance passes it at once; the others do before the
     * current transaction commits, or without one, before this method returns. A collection or array adds each element;
     * null adds nothing.
     *
     * @throws IllegalArgumentException if there is no such guard
     */
    void add(String name, @Nullable Object key);

    /**
     * Returns the guard of that name.
     *
     * @throws IllegalArgumentException if there is no such guard
     */
    BloomGuard get(String name);

    /** Returns every guard, inferred ones included, in the order of their names. */
    List<BloomGuard> all();

    /**
     * Returns the SQL that installs the key log for every guard that it can serve, in the dialect of the guards' database. It is
     * ready to be a migration for Flyway or Liquibase, and running it twice does no harm. A comment names each guard that is left out.
     *
     * @throws IllegalStateException if the log can serve no guard
     */
    String logScript();

    /**
     * Returns the SQL that removes the key log with all its triggers. Running it twice does no harm.
     *
     * @throws IllegalStateException if no guard's database can have a log
     */
    String logRemovalScript();
}
