package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Whether exchanges take longer than a limit for most of the time. Each counts for the time since the one before, because
 * on an overloaded host a few slow exchanges fill the time between many quick ones.
 */
final class Pace {

    /** No single exchange decides: it takes three slow heartbeats, or a third of a second of a flood. */
    private static final long MOST_WEIGHT = MILLISECONDS.toNanos(100);

    private static final double MEMORY = 4.0 * MOST_WEIGHT;

    /** What a call may add to the time of the others in its round. It says nothing of how long a reader would wait. */
    private static final long SHARE_OF_ROUND = MICROSECONDS.toNanos(250);

    private final long limit;
    private double slowShare;
    private long measuredAt;
    private volatile boolean slow;

    Pace(long limit) {
        this.limit = limit;
    }

    /** Needs the member's lock. */
    void note(long startedAt, long now, int callsInRound) {
        boolean late = now - startedAt > limit + (callsInRound - 1) * SHARE_OF_ROUND;
        slowShare += ((late ? 1 : 0) - slowShare) * Math.min(now - measuredAt, MOST_WEIGHT) / MEMORY;
        measuredAt = now;
        slow = slowShare > (slow ? 0.3 : 0.5);
    }

    boolean isSlow() {
        return slow;
    }
}
