package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.jspecify.annotations.Nullable;

/**
 * What a guard's readers want of its exchanges, and whether those come quickly enough to be worth a wait. It decides only
 * on speed: the protocol is safe whatever it says. Readers call it without a lock.
 */
final class Demand {

    /** The longest that a lookup waits for an exchange. */
    static final long READER_WAIT = MILLISECONDS.toNanos(10);

    /** An exchange that has taken this long is unlikely to end within a reader's wait. */
    private static final long HANGING = MILLISECONDS.toNanos(100);

    /** An exchange with more keys than this takes long for a reason that will pass. */
    private static final int MOST_KEYS_OF_A_TYPICAL_EXCHANGE = 4096;

    final Flood flood;

    private final Pace forOneReader = new Pace(READER_WAIT);
    private final Pace forFlood;
    private final String tooSlow;
    private volatile boolean wanted;
    private volatile boolean flooded;
    private volatile long inFlightSince = Timing.NEVER;

    Demand(ProtocolSettings settings) {
        flood = new Flood(settings);
        // In a flood, a reader waits for up to two round trips less the lease.
        forFlood = new Pace(Math.max(READER_WAIT, (settings.lease().toNanos() + READER_WAIT) / 2));
        tooSlow = Reasons.tooSlow(settings.lease());
    }

    /** Whether a reader has asked for an exchange since the last one began. */
    boolean isWanted() {
        return wanted;
    }

    void want() {
        wanted = true;
    }

    /** Called with the member's lock just before an exchange begins. Says whether that should take a lease. */
    boolean beginExchange(long now) {
        // If Redis is too far away for a reader to wait, only a lease can serve the next one.
        boolean onlyLeaseHelps = wanted && forOneReader.isSlow() && !forFlood.isSlow();
        wanted = false;
        flooded = flood.wantsLease(now);
        inFlightSince = now;
        return flooded || onlyLeaseHelps;
    }

    /** Called with the member's lock. The number of keys is that of the request and the reply together. */
    void noteAnswer(int keys, int callsInRound, long now) {
        if (keys <= MOST_KEYS_OF_A_TYPICAL_EXCHANGE) {
            forOneReader.note(inFlightSince, now, callsInRound);
            forFlood.note(inFlightSince, now, callsInRound);
        }
    }

    void endExchange() {
        inFlightSince = Timing.NEVER;
    }

    boolean isWaitingInVain(long now) {
        return (flooded ? forFlood : forOneReader).isSlow() || now - HANGING > inFlightSince;
    }

    /** The reason for an operator if not even a lease lets Redis vouch in time, or null. */
    @Nullable
    String slowness() {
        return forFlood.isSlow() ? tooSlow : null;
    }
}
