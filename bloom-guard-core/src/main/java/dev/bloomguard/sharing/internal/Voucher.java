package dev.bloomguard.sharing.internal;

import org.jspecify.annotations.Nullable;

/**
 * Answers a guard's question "is my filter current?". A <em>generation</em> is a stretch of time in which this instance
 * has missed no key of the others. A filter may reject only in the generation in which its scan began.
 */
public interface Voucher {

    /**
     * Whether a scan should begin now, because the instances have settled or because waiting for that is in vain. It does
     * not wait, and is asked again every few milliseconds.
     *
     * @param waited the nanoseconds for which the guard has been ready to scan
     */
    boolean isReadyForScan(long waited);

    /**
     * Called just before a scan, and returns the generation. If the instances have not settled, nothing ever vouches for
     * that generation, and {@link Learner#rebuild} follows when they do.
     */
    long beginScan();

    /**
     * Called for every would-be rejection: whether the learner has by now been given every key whose row was committed
     * before this call, in this generation. It waits a few milliseconds at most, and only if it may. It does not allocate
     * or lock under a flood.
     */
    boolean vouches(long generation, boolean mayWait);

    /** What is wrong, if something keeps it from vouching for this generation, in words for an operator. Never waits. */
    @Nullable
    String doubt(long generation);
}
