package dev.bloomguard.internal;

import org.jspecify.annotations.Nullable;

/** How code that writes rows tells a guard of their keys. */
public interface KeyWrites {

    /** Begins a transaction's write. */
    Write begin();

    /** False if no other instance is ever told of a write, so that sharing or closing one never waits. */
    boolean mayWait();

    /** False if the key format is known and cannot interpret this key, so that adding it would raise a doubt. */
    boolean mayInterpret(@Nullable Object key);

    /** Whether the filter has this key, and no doubt is about to replace it with one that may not. */
    boolean holds(Object key);
}
