package dev.bloomguard.internal;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What a guarded method needs beyond {@code BloomGuard}. Every guard from the builder implements it. */
public interface GuardAccess {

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
    void countOpen();

    /** Counts a call that got {@link Verdict#PASS} and found nothing. */
    void countFalsePositive();

    /** Reports that a call that got {@link Verdict#AUDIT} found a row for at least one of these keys. */
    void found(long... hashes);

    /** Tells a key's verdict in words, without counting or auditing it. */
    String explain(Object key);

    /** Begins a transaction's write. */
    Write write();

    /** Keeps these remembered misses true from now on. */
    void register(MissMemory memory);

    /** The time to note before a call whose miss may be remembered. */
    long now();

    /** Runs {@code store}, unless the key may have been added around the call that began at {@code callStart}. */
    void remember(long hash, long callStart, Runnable store);

    /** Asks the source for its key format ahead of the warm-up. If that fails, the warm-up asks again. */
    void prepare();
}
