package dev.bloomguard.sharing;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;
import dev.bloomguard.sharing.internal.Unconnected;

/** See {@link Sharing#database()}. */
enum ThroughDatabase implements Sharing {
    INSTANCE;

    @Override
    public Membership join(Learner learner, Scheduler scheduler) {
        return Unconnected.THROUGH_DATABASE.membership();
    }
}
