package dev.bloomguard.internal;

/** What a guarded call does with a key. */
public enum Verdict {
    /** The key may exist: run the method. */
    PASS,
    /** The guard is in doubt or off: run the method. */
    OPEN,
    /** The key does not exist. */
    REJECT,
    /** A rejection that audit or shadow mode checks: run the method, and report a row to {@link GuardAccess#found}. */
    AUDIT
}
