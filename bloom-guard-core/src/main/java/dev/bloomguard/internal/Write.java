package dev.bloomguard.internal;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The keys that one transaction adds to one guard. It must be closed when the transaction ends, either way. */
public interface Write extends AutoCloseable {

    /** Puts the key in the local filter at once. Null is no key. */
    void add(@Nullable Object key);

    /** Says that a row is written whose key could not be had. The guard stays open until a scan has seen that row. */
    void addUnknown();

    /** Starts to share the keys added since the last call, and old ones again. Running the result waits for that. */
    Runnable share();

    /** Shares whatever is left, or has grown old during a slow commit. Never throws. */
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
