package dev.bloomguard.redis;

/** A filter, or a part of it, is not in Redis: it was deleted, evicted or flushed, it expired, or it never existed. */
public final class FilterLostException extends IllegalStateException {

    private static final long serialVersionUID = 1;

    FilterLostException(String message) {
        super(message);
    }
}
