package dev.bloomguard.sharing.internal.member;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * What a guard's readers want of its exchanges, whether they are worth a lease, and whether exchanges come quickly enough to be
 * worth a wait. It decides only on speed: the protocol is safe whatever it says. Readers call it without a lock.
 *
 * <p>A lease spares each absent key a round trip, and costs every writer in the fleet a wait, so it pays only while absent keys
 * come faster than one in a lease. A leaky bucket measures that: each lookup adds one, and each lease that passes takes one
 * away. With a lease of 5 ms, 100 absent keys a second never fill it, and 1,000 a second make a flood within 10 ms.
 */
final class ReaderDemand {

    /** The longest that a lookup waits for an exchange. */
    static final long READER_WAIT = MILLISECONDS.toNanos(10);

    /** An exchange that has taken this long is unlikely to end within a reader's wait. */
    private static final long HANGING = MILLISECONDS.toNanos(100);

    /** An exchange with more keys than this takes long for a reason that will pass. */
    private static final int MOST_KEYS_OF_A_TYPICAL_EXCHANGE = 4096;

    /** How far the lookups must be ahead of one in a lease. */
    private static final int THRESHOLD = 8;

    /** Lets a flood outlast a pause of the process, and still end soon. */
    private static final int CEILING = 64;

    private static final long LONGEST_LULL = MILLISECONDS.toNanos(250);

    private final long lease;
    private final AtomicInteger lookups = new AtomicInteger();
    private final LatencyGauge forOneReader = new LatencyGauge(READER_WAIT);
    private final LatencyGauge forFlood;
    private final String tooSlow;
    private volatile boolean wanted;
    private volatile boolean flooded;
    private volatile long inFlightSince = ProtocolTime.NEVER;

    // The bucket, guarded by the member's lock.
    private int writes;
    private double level;
    private long measuredAt;
    private long lastLookupAt;

    ReaderDemand(MemberSettings settings) {
        lease = settings.lease().toNanos();
        // In a flood, a reader waits for up to two round trips less the lease.
        forFlood = new LatencyGauge(Math.max(READER_WAIT, (lease + READER_WAIT) / 2));
        tooSlow = "Redis answers too slowly for the lease of " + lease / 1e6 + " ms, because it is far away or"
                + " this host is overloaded; a lease of more than two round trips helps";
    }

    /** Whether a reader has asked for an exchange since the last one began. */
    boolean isWanted() {
        return wanted;
    }

    void want() {
        wanted = true;
    }

    /** Counts a lookup that needed an exchange, and says whether enough have come to be worth one on their own. */
    boolean noteLookup() {
        return lookups.get() >= CEILING || lookups.incrementAndGet() >= THRESHOLD;
    }

    /** Code that checks a key and then inserts it is no flood, however fast it runs. Needs the member's lock. */
    void noteWrite() {
        writes++;
    }

    /** Called with the member's lock just before an exchange begins. Says whether that should take a lease. */
    boolean beginExchange(long now) {
        // If Redis is too far away for a reader to wait, only a lease can serve the next one.
        boolean onlyLeaseHelps = wanted && forOneReader.isSlow() && !forFlood.isSlow();
        wanted = false;
        flooded = isFlood(now);
        inFlightSince = now;
        return flooded || onlyLeaseHelps;
    }

    private boolean isFlood(long now) {
        int noted = lookups.getAndSet(0);
        // Under a lease most lookups are not counted, so there is nothing to weigh the writes against.
        int excess = level >= THRESHOLD ? noted : noted - writes;
        level = Math.max(0, Math.min(CEILING, level + excess - (double) (now - measuredAt) / lease));
        writes = 0;
        measuredAt = now;
        lastLookupAt = noted > 0 ? now : lastLookupAt;
        return level >= THRESHOLD && now - lastLookupAt <= Math.max(lease, LONGEST_LULL);
    }

    /** Called with the member's lock. The number of keys is that of the request and the reply together. */
    void noteAnswer(int keys, long now) {
        if (keys <= MOST_KEYS_OF_A_TYPICAL_EXCHANGE) {
            forOneReader.note(inFlightSince, now);
            forFlood.note(inFlightSince, now);
        }
    }

    void endExchange() {
        inFlightSince = ProtocolTime.NEVER;
    }

    boolean isWaitingInVain(long now) {
        return (flooded ? forFlood : forOneReader).isSlow() || now - HANGING > inFlightSince;
    }

    /** The reason for an operator if not even a lease lets Redis vouch in time, or null. */
    @Nullable
    String slowness() {
        return forFlood.isSlow() ? tooSlow : null;
    }

    /**
     * Whether exchanges take longer than a limit for most of the time. Each counts for the time since the one before, because
     * on an overloaded host a few slow exchanges fill the time between many quick ones.
     */
    private static final class LatencyGauge {

        /** No single exchange decides: it takes three slow heartbeats, or a third of a second of a flood. */
        private static final long MOST_WEIGHT = MILLISECONDS.toNanos(100);

        private static final double MEMORY = 4.0 * MOST_WEIGHT;

        private final long limit;
        private double slowShare;
        private long measuredAt;
        private volatile boolean slow;

        LatencyGauge(long limit) {
            this.limit = limit;
        }

        /** Needs the member's lock. */
        void note(long startedAt, long now) {
            boolean late = now - startedAt > limit;
            slowShare += ((late ? 1 : 0) - slowShare) * Math.min(now - measuredAt, MOST_WEIGHT) / MEMORY;
            measuredAt = now;
            slow = slowShare > (slow ? 0.3 : 0.5);
        }

        boolean isSlow() {
            return slow;
        }
    }
}
