package dev.bloomguard.spring.internal.jdbc;

import org.jspecify.annotations.Nullable;

/** A guard's SQL is wrong. A database that is down or unreachable never causes this. */
public final class InvalidQueryException extends RuntimeException {

    private static final long serialVersionUID = 1;

    InvalidQueryException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
