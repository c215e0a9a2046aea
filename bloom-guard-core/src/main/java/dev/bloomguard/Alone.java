package dev.bloomguard;

import dev.bloomguard.sharing.internal.Membership;
import org.jspecify.annotations.Nullable;

/** The membership of a guard that shares with nobody. */
enum Alone implements Membership {
    INSTANCE;

    @Override
    public long beginScan() {
        return 0;
    }

    @Override
    public boolean confirms(long generation, boolean mayWait) {
        return true;
    }

    @Override
    public @Nullable String doubt(long generation) {
        return null;
    }

    @Override
    public Delivery publish(long[] hashes) {
        return () -> {};
    }

    @Override
    public void rebuildEverywhere() {}

    @Override
    public void close(boolean writesAreOpen) {}
}
