package dev.bloomguard.sharing.internal;

import org.jspecify.annotations.Nullable;

/** Anyone may write, so no filter is ever known to be current. That is no fault: the source confirms instead. */
public final class DatabaseSharing implements Voucher, Announcer {

    public static final Membership MEMBERSHIP = new Membership(new DatabaseSharing(), new DatabaseSharing());

    private DatabaseSharing() {}

    @Override
    public boolean reachesOthers() {
        return false;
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
    public boolean vouches(long generation, boolean mayWait) {
        return false;
    }

    @Override
    public @Nullable String doubt(long generation) {
        return null;
    }
}
