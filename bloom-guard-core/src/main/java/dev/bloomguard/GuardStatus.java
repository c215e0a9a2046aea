package dev.bloomguard;

import java.time.Duration;

/** A snapshot of a guard. Counts and times run from the guard's creation. Not for users to implement. */
public interface GuardStatus {

    GuardMode mode();

    /** Whether the guard rejects absent keys now. */
    boolean rejecting();

    /** Why the guard is not rejecting, or "rejecting". It never holds a key. */
    String reason();

    /** About how many keys the filter holds. */
    long keys();

    /** The size of the filter. */
    long bytes();

    /** The estimated share of absent keys that the filter passes now. */
    double errorRate();

    /** Lookups rejected, or in shadow mode, that would have been. */
    long rejected();

    /** Lookups passed because the key may exist, or for the audit. */
    long passed();

    /** Lookups passed because the guard was in doubt or off. */
    long open();

    /** Guarded calls that the filter passed and that found nothing. */
    long falsePositives();

    /** Rows that the audit or shadow mode found although the filter lacked their key. */
    long wrongRejections();

    /** The number of complete scans. */
    long scans();

    /** The time that the complete scans took together. */
    Duration scanTime();

    /** How often a writer waited for its keys to be shared. */
    long writerWaits();

    /** The time that those waits took together. */
    Duration writerWaitTime();
}
