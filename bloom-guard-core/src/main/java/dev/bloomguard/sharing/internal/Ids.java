package dev.bloomguard.sharing.internal;

import java.util.UUID;

/** Makes the ids of members and instances. */
final class Ids {

    private Ids() {}

    /** Processes that were restored from one checkpoint draw the same random numbers, so the clock is mixed in. */
    static String next() {
        UUID random = UUID.randomUUID();
        return new UUID(random.getMostSignificantBits(), random.getLeastSignificantBits() ^ System.nanoTime())
                .toString();
    }
}
