package dev.bloomguard.sharing.internal;

/** What a writer knows of its keys. Guarded by the lock of its {@link Member}. */
final class PendingDelivery {

    enum Fate {
        QUEUED,
        ACKNOWLEDGED,
        /** The outbox was full. */
        DROPPED
    }

    final long addedAt;
    Fate fate = Fate.QUEUED;

    /** From this time, every exchange of another member either brings it the keys or is not settled. */
    long coveredAt;

    /** Whether another member may go on rejecting, for one lease, on the word of an exchange from before that time. */
    boolean leaseMayRun = true;

    PendingDelivery(long addedAt, long coveredAt) {
        this.addedAt = addedAt;
        this.coveredAt = coveredAt;
    }

    /** A writer that still waits counts its lease from now, since its member may have been dropped until now. */
    void acknowledge(long now, long promisedOnOldServerUntil, boolean leaseMayRun) {
        fate = Fate.ACKNOWLEDGED;
        coveredAt = Math.max(now, Math.min(coveredAt, promisedOnOldServerUntil));
        this.leaseMayRun = leaseMayRun;
    }
}
