package dev.bloomguard.sharing.internal;

/**
 * A {@link Member}'s word that it commits nothing unannounced before a certain time. A promise binds from the moment it
 * is sent, whether or not it arrives.
 */
final class Promise {

    private long renewAt;
    private long until;
    private long untilOnOldServer;

    void make(long now, long end) {
        renewAt = Timing.nextBeat(now, Timing.HEARTBEAT);
        until = Math.max(until, end);
    }

    boolean isDueForRenewal(long now) {
        return now >= renewAt;
    }

    long until() {
        return until;
    }

    /** Other members may still be reading from the old server, and trust the promise that was made there. */
    void noticeNewServer() {
        untilOnOldServer = until;
    }

    long untilOnOldServer() {
        return untilOnOldServer;
    }
}
