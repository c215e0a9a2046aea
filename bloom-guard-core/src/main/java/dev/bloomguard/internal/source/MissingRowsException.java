package dev.bloomguard.internal.source;

/**
 * The source is known to see fewer rows than the guarded methods. From a scan, a count or {@code keyFormat()}, it makes
 * the guard pass every key until a scan is complete. From a confirmation, it stops confirmations until one succeeds.
 */
public final class MissingRowsException extends SourceException {

    private static final long serialVersionUID = 1;

    /** The message names the cause and the way out. */
    public MissingRowsException(String message) {
        super(message, null);
    }
}
