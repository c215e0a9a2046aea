package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides whether a guard's readers are worth a lease. A lease spares each absent key a round trip, and costs every writer
 * in the fleet a wait, so it pays only while absent keys come faster than one in a lease. Any answer is safe.
 *
 * <p>Readers call {@link #noteLookup} without a lock. The other methods need the member's.
 */
final class Flood {

    /** How far the lookups must be ahead of one in a lease. */
    private static final int THRESHOLD = 8;

    /** Lets a flood outlast a pause of the process, and still end soon. */
    private static final int CEILING = 64;

    private static final long LONGEST_LULL = MILLISECONDS.toNanos(250);

    private final long lease;
    private final AtomicInteger lookups = new AtomicInteger();
    private int writes;
    private double level;
    private long measuredAt;
    private long lastLookupAt;

    Flood(ProtocolSettings settings) {
        lease = settings.lease().toNanos();
    }

    /** Counts a lookup that needed an exchange, and says whether enough have come to be worth one on their own. */
    boolean noteLookup() {
        return lookups.get() >= CEILING || lookups.incrementAndGet() >= THRESHOLD;
    }

    /** Code that checks a key and then inserts it is no flood, however fast it runs. */
    void noteWrite() {
        writes++;
    }

    /** Called as an exchange begins. */
    boolean wantsLease(long now) {
        int noted = lookups.getAndSet(0);
        // Under a lease most lookups are not counted, so there is nothing to weigh the writes against.
        int excess = level >= THRESHOLD ? noted : noted - writes;
        level = Math.max(0, Math.min(CEILING, level + excess - (double) (now - measuredAt) / lease));
        writes = 0;
        measuredAt = now;
        lastLookupAt = noted > 0 ? now : lastLookupAt;
        return level >= THRESHOLD && now - lastLookupAt <= Math.max(lease, LONGEST_LULL);
    }
}
