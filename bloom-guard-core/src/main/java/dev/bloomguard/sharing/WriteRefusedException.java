package dev.bloomguard.sharing;

/**
 * Thrown before a commit, under {@link WhenCutOff#REFUSE_WRITES}, when the keys of the write were not acknowledged. The
 * transaction must roll back, and may be retried.
 */
public final class WriteRefusedException extends RuntimeException {

    private static final long serialVersionUID = 1;

    /** The message names the guard and the cause, and never a key. */
    public WriteRefusedException(String message) {
        super(message);
    }
}
