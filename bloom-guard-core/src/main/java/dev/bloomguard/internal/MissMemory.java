package dev.bloomguard.internal;

/** Remembered misses, which the guard keeps true. It calls these methods under its lock. */
public interface MissMemory {

    void forget(long hash);

    void forgetAll();
}
