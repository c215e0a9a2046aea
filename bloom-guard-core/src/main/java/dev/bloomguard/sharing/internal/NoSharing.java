package dev.bloomguard.sharing.internal;

import org.jspecify.annotations.Nullable;

/** This instance is the only writer, so its filter is always current and there is nobody to tell. */
public final class NoSharing implements Voucher, Announcer {

    public static final Membership MEMBERSHIP = new Membership(new NoSharing(), new NoSharing());

    private NoSharing() {}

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
        return true;
    }

    @Override
    public @Nullable String doubt(long generation) {
        return null;
    }
}
