package dev.bloomguard.internal.source;

import org.jspecify.annotations.Nullable;

/**
 * A failure of a source whose message is known to hold no key, so that a guard may show it in its status and log. Of any
 * other exception, the causes of this one included, a guard shows only the class.
 */
public class SourceException extends RuntimeException {

    private static final long serialVersionUID = 1;

    public SourceException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
