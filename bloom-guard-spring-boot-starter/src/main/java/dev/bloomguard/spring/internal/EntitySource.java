package dev.bloomguard.spring.internal;

import dev.bloomguard.KeySource;
import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.spring.internal.jdbc.FormatChoice;
import javax.sql.DataSource;

/** One attribute of an entity, as the source of a guard. */
public interface EntitySource {

    /** The scan. It is not asked for if the guard's settings name a source of their own. */
    KeySource keys(FormatChoice format);

    /** Where the entity is stored. */
    DataSource dataSource();

    /** Called once, as soon as the guard is built: from now on, written keys go to it. */
    void learnInto(GuardAccess guard);

    /** Asked on every guarded call, which passes if the current transaction may hold keys that no guard knows yet. */
    boolean mayHoldUnflushedKeys();
}
