package dev.bloomguard.sharing;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;

/**
 * The answer to "who else writes the rows?", for a guard's builder. Get one from {@link #database()} or {@code
 * RedisSharing.of}; it is not for users to call or implement.
 */
public interface Sharing {

    /**
     * For rows that anyone may write: other services, imports, consoles. The guard rejects a key only when its source
     * confirms that it is absent, in a statement that many callers share, so the source must be a {@code
     * QueryableKeySource}. The filter only spares that statement for keys that exist, so a rebuild is optional.
     */
    static Sharing database() {
        return ThroughDatabase.INSTANCE;
    }

    /** Joins the instances that have a guard of the learner's name. Waits a bounded time, and never fails. */
    Membership join(Learner learner, Scheduler scheduler);
}
