package dev.bloomguard.internal;

/** Keeps remembered misses true: a guard makes them forget each key that it learns. */
public interface MissTracking {

    /** Keeps these remembered misses true from now on. */
    void register(MissMemory memory);

    /** The time to note before a call whose miss may be remembered. */
    long now();

    /** Runs {@code store}, unless the key may have been added around the call that began at {@code callStart}. */
    void remember(long hash, long callStart, Runnable store);
}
