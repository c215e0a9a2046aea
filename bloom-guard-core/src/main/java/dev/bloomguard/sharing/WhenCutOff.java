package dev.bloomguard.sharing;

/** What becomes of a write whose keys cannot be delivered to the other instances. */
public enum WhenCutOff {

    /** The write commits once the others have stopped rejecting. They learn its keys on reconnection. */
    ACCEPT_WRITES,

    /** The write fails with a {@link WriteRefusedException} before it commits. */
    REFUSE_WRITES
}
