package dev.bloomguard.sharing.internal;

/** Keys on their way to the other instances. */
public interface Delivery {

    /** For keys that nobody needs to be told of. */
    Delivery NONE = () -> {};

    /**
     * Waits, for a bounded time and through interrupts, until the rows may be committed. Throws only if writes are refused
     * while this instance is cut off.
     */
    void await();
}
