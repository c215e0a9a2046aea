package dev.bloomguard.internal;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What a guarded method asks of its guard, and tells it afterwards. No method throws. */
public interface KeyChecks {

    /**
     * Decides on one key from the filter, and counts the lookup unless the verdict is {@link Verdict#CONFIRM}.
     *
     * @param hash the key's {@link #hash}
     * @param mayWait whether the thread may wait a few milliseconds for Redis; asked only if there is a reason to wait
     * @param rememberedMiss whether this very call is a remembered miss, or null; it may be asked more than once
     */
    Verdict check(@Nullable Object key, long hash, BooleanSupplier mayWait, @Nullable BooleanSupplier rememberedMiss);

    /**
     * The same for a method that must run whatever its key. It waits for nothing, and gives {@link Verdict#PASS} or
     * {@link Verdict#OPEN}.
     *
     * @param why the cause and the remedy, in words that follow "because"
     */
    Verdict checkWithoutRejecting(@Nullable Object key, long hash, String why);

    /** Whether the audit is on. */
    boolean audits();

    /** These checks, but with {@link Verdict#AUDIT} in place of every rejection while the condition holds. */
    KeyChecks auditingWhile(BooleanSupplier condition);

    /**
     * Whether keys that got {@link Verdict#AUDIT} are known to be absent now that their call has ended. It counts no lookup,
     * and does not wait for the source. The result never fails.
     *
     * @param suspicious whether the method's result may have been a row. A trusted filter is then checked against the source,
     *     and a row that it lacks is reported as by {@link #auditFound}.
     */
    CompletableFuture<Boolean> areStillAbsent(
            String method, List<Object> keys, @Nullable BooleanSupplier rememberedMiss, boolean suspicious);

    /** Counts a lookup that got {@link Verdict#CONFIRM}, and that the caller leaves to a cache instead. */
    void countPassed();

    /** The key's hash, or {@code KeyFormat.CANNOT_TELL}. */
    long hash(@Nullable Object key);

    /**
     * Asks the source about keys that got {@link Verdict#CONFIRM}, counts their lookups, and gives the final verdict on
     * each. It waits less than a second. The keys pass at once if there are too many, if confirmations are paused, or if
     * the guard's {@link Callers} say that this thread must not wait.
     */
    Verdict[] confirm(List<Object> keys);

    /**
     * The same without waiting. The result never fails. It completes on one of the threads that all guards share, so move
     * to another before running anything of the application's.
     */
    CompletableFuture<Verdict[]> confirmLater(List<Object> keys);

    /**
     * Counts a lookup that the caller passes for a reason of its own. While most lookups that the filter lacks pass like this,
     * the status and the log give that reason.
     *
     * @param key null if it is not known, and then the filter is taken to lack it
     * @param why the cause and the remedy, in words that follow "because"
     */
    void countOpen(OpenCause cause, @Nullable Object key, String why);

    /** The same for a lookup whose caller is in a transaction that may have written. The reason names that transaction. */
    void countOpenInTransaction(@Nullable Object key);

    /** Reports that a call got {@link Verdict#OPEN} and found a row, so that it says nothing about absent keys. */
    void foundWhenOpen();

    /** Reports that a call got {@link Verdict#PASS} for this key and found nothing. */
    void missed(@Nullable Object key);

    /**
     * Reports that a call got {@link Verdict#PASS} and found a row, which shows that the source sees the method's rows.
     *
     * @param key null if a call with many keys does not show which of them had the row
     */
    void found(@Nullable Object key);

    /**
     * Reports that a call that got {@link Verdict#AUDIT} found a row for at least one of these keys.
     *
     * @param method names the guarded method, for the log
     */
    void auditFound(String method, List<Object> keys);

    /** Keeps these remembered misses true from now on. */
    void register(MissMemory memory);

    /** The time to note before a call whose miss may be remembered. */
    long now();

    /** Runs {@code store}, unless the key may have been added around the call that began at {@code callStart}. */
    void remember(long hash, long callStart, Runnable store);
}
