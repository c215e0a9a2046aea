package dev.bloomguard.internal.source;

import dev.bloomguard.sharing.internal.Voucher;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One guard's view of the key log, a table to which a trigger appends each new key in the writer's own transaction. A read
 * of the log brings the keys that are new, and so vouches for the filter, whoever writes the rows.
 *
 * <p>A <em>generation</em> lasts while the trigger is sound and the guard keeps its place in the log. As a {@link Voucher},
 * the log vouches without waiting only if the guard has a lag, and a read began within it. Whenever the log cannot vouch,
 * the guard confirms, just as if it had none.
 */
public interface KeyLog extends Voucher {

    /**
     * Starts to follow the log.
     *
     * @param keys takes each new key, in the form in which a scan gives it
     * @param rescan asks for a scan, because a generation has begun
     */
    void follow(Consumer<Object> keys, Runnable rescan);

    /** Whether the guard's trigger is sound. While it is not, the filter is only a hint. It only reads a field. */
    boolean isInUse();

    /** Called as a rebuild begins. It may ask the database, and settles what {@link #beginScan} will return. */
    void prepareScan();

    /** Called once new keys reach the next filter, and before the scan. Gives again the keys that may not be committed yet. */
    void replay();

    /** Whether a {@link #read} is worth waiting for. It does no I/O. */
    boolean mayVouch(long generation);

    /**
     * Joins the next read, which all guards of the database share. The result never fails. It is true if the guard has been
     * given every key whose row was committed before this call.
     *
     * @param holdsConnection whether the caller keeps one of the pool's connections while it waits
     */
    CompletableFuture<Boolean> read(long generation, boolean holdsConnection);

    /** Why the guard does not use the log, in words for an operator; or null if there is none, and none is expected. */
    @Nullable
    String whyNotInUse();

    /** How often the log has been read, for all its guards together. */
    long reads();

    /** The time since the start of the last read that brought every new key. */
    Duration behind();

    void close();
}
