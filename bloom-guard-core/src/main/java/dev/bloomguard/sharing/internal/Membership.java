package dev.bloomguard.sharing.internal;

import org.jspecify.annotations.Nullable;

/**
 * One guard's place among the instances that share it. A <em>generation</em> is a stretch of time in which this
 * instance has missed no key of the others; a filter may reject only in the generation in which its scan began.
 */
public interface Membership {

    /**
     * Called just before a scan: waits a bounded time for the members to settle, and returns the generation. If they do
     * not settle, the result is never confirmed, and {@link Learner#rebuild} follows when they do.
     */
    long beginScan();

    /**
     * Called for every would-be rejection: whether the learner has by now been given every key whose row was committed
     * before this call, in this generation. It waits a few milliseconds at most, and only if it may. It does not
     * allocate or lock under a flood.
     */
    boolean confirms(long generation, boolean mayWait);

    /** Why a filter of this generation cannot reject now, in words for an operator, or null. Never waits. */
    @Nullable
    String doubt(long generation);

    /** Starts to tell the others of these keys. Does not wait, so that a transaction can wait for all guards at once. */
    Delivery publish(long[] hashes);

    /** Makes every instance, this one too, stop rejecting and rebuild. */
    void rebuildEverywhere();

    /**
     * Stops, within a bounded time. It leaves the members only if no write is open; otherwise the others see it go
     * overdue. A later {@link #publish} joins again.
     */
    void close(boolean writesAreOpen);

    /** Keys on their way to the other instances. */
    interface Delivery {

        /**
         * Waits, for a bounded time and through interrupts, until the rows may be committed. Throws only if writes are
         * refused while this instance is cut off.
         */
        void await();
    }
}
