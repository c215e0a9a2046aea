package dev.bloomguard.internal.source;

/**
 * Thrown by {@code keyFormat()} when no key format is known to merge all that the database treats as equal. The guard
 * then does not trust its filter, but may still confirm keys.
 */
public final class UnknownComparisonException extends SourceException {

    private static final long serialVersionUID = 1;

    /** The message names the cause and the way out. */
    public UnknownComparisonException(String message) {
        super(message, null);
    }
}
