package dev.bloomguard.internal;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What a guarded method needs beyond {@code BloomGuard}. Every guard from the builder implements it. */
public interface GuardAccess extends GuardParts {

    /** The key's hash, or {@code KeyFormat.CANNOT_TELL}. Never throws. */
    long hash(@Nullable Object key);

    /**
     * Decides on one key and counts the lookup. Never throws.
     *
     * @param mayWait false on an event-loop thread; asked only if there is something to wait for
     * @param rememberedMiss whether this very call is a remembered miss, or null; it may be asked twice
     */
    Verdict check(long hash, BooleanSupplier mayWait, @Nullable BooleanSupplier rememberedMiss);

    /** Counts a lookup that the caller passes without a {@link #check}, for a doubt of its own. */
    default void countOpen() {
        checks().countOpen(OpenCause.KEY);
    }

    /** Counts a call that got {@link Verdict#PASS} and found nothing. */
    default void countFalsePositive() {
        checks().countFalsePositive();
    }

    /** Reports that a call that got {@link Verdict#AUDIT} found a row for at least one of these keys. */
    void found(long... hashes);

    /** Tells a key's verdict in words, without counting or auditing it. */
    default String explain(Object key) {
        return diagnosis().explain(key);
    }

    /** Begins a transaction's write. */
    default Write write() {
        return writes().begin();
    }

    /** Keeps these remembered misses true from now on. */
    default void register(MissMemory memory) {
        misses().register(memory);
    }

    /** The time to note before a call whose miss may be remembered. */
    default long now() {
        return misses().now();
    }

    /** Runs {@code store}, unless the key may have been added around the call that began at {@code callStart}. */
    default void remember(long hash, long callStart, Runnable store) {
        misses().remember(hash, callStart, store);
    }
}
