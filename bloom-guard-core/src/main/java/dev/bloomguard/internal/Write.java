package dev.bloomguard.internal;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one transaction adds to one guard. While it is open, every instance keeps them through its rebuilds. It
 * must be closed when the transaction ends, either way.
 */
public interface Write extends AutoCloseable {

    /** Puts the key in the local filter at once. Null is no key. */
    void add(@Nullable Object key);

    /** Says that a row is written whose key could not be had. The filter is in doubt until a scan has seen that row. */
    void addUnknown();

    /**
     * Starts to send the keys so far to the other instances and does not wait, so that their delivery overlaps the rest of
     * the transaction. It may be called for each row: after the first few calls, it leaves the keys to {@link #share}.
     */
    void sendEarly();

    /** Starts to send the keys that have not been sent. Running the result waits until the rows may be committed. */
    Runnable share();

    /** Shares whatever is left. Never throws. */
    @Override
    void close();

    /**
     * Called before the commit, as often as needed: shares the keys of all the writes and waits once for them all.
     * Throws only if writes are refused while this instance is cut off.
     */
    static void shareAll(Collection<? extends Write> writes) {
        List<Runnable> waits = writes.stream().map(Write::share).toList();
        waits.forEach(Runnable::run);
    }
}
