package dev.bloomguard.sharing;

import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;

/**
 * A way for the guards of several instances to tell each other of new keys. Get one from {@code RedisSharing.of} and
 * hand it to a guard's builder; it is not for users to call or implement.
 */
public interface Sharing {

    /** Joins the instances that have a guard of the learner's name. Waits a bounded time, and never fails. */
    Membership join(Learner learner);
}
