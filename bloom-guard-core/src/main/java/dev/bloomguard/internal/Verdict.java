package dev.bloomguard.internal;

/** What a guarded call does with a key. */
public enum Verdict {
    /** The key may exist: run the method. */
    PASS,
    /** The guard cannot tell, or is off: run the method. */
    OPEN,
    /** The key does not exist. */
    REJECT,
    /** A rejection that the audit or shadow mode checks: run the method, and report a row that it finds. */
    AUDIT,
    /** Only the source can tell: ask {@link KeyChecks#confirm}. */
    CONFIRM
}
