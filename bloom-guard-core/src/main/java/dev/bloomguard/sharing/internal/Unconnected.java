package dev.bloomguard.sharing.internal;

import org.jspecify.annotations.Nullable;

/** The two ways of sharing in which a guard talks to no other instance. */
public enum Unconnected implements Voucher, Announcer {
    /** This instance is the only writer, so its filter is always current. */
    ALONE,
    /** Anyone may write, so no filter is ever known to be current. That is no fault: the source confirms instead. */
    THROUGH_DATABASE;

    public Membership membership() {
        return new Membership(this, this);
    }

    @Override
    public boolean vouches(long generation, boolean mayWait) {
        return this == ALONE;
    }

    @Override
    public @Nullable String doubt(long generation) {
        return null;
    }

    @Override
    public boolean isReadyForScan(long waited) {
        return true;
    }

    @Override
    public long beginScan() {
        return 0;
    }

    @Override
    public boolean reachesOthers() {
        return false;
    }
}
