package dev.bloomguard.spring;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells the application that a row exists although its guard had rejected the key, or in shadow mode would have. So
 * something wrote that row around the guard, and the key shows what. The library logs no key; a listener may.
 *
 * <pre>{@code
 * @EventListener
 * void report(WrongRejectionEvent event) {
 *     log.warn("Guard {} lacked {}", event.guard(), event.keys());
 * }
 * }</pre>
 *
 * <p>It is published on one of the guards' threads, so a listener should not block.
 */
public final class WrongRejectionEvent {

    private final String guard;
    private final @Nullable String method;
    private final List<Object> keys;

    /** Creates an event, as the starter does. An application needs this only to test its listener. */
    public WrongRejectionEvent(String guard, @Nullable String method, List<Object> keys) {
        this.guard = guard;
        this.method = method;
        this.keys = List.copyOf(keys);
    }

    /** The guard's name. */
    public String guard() {
        return guard;
    }

    /** The guarded method that found the row, or nothing if the guard found it by rechecking a rejected key. */
    public Optional<String> method() {
        return Optional.ofNullable(method);
    }

    /** The key, as its caller gave it; or several, if a call with many keys does not show which of them had a row. */
    public List<Object> keys() {
        return keys;
    }

    /** Leaves the keys out, because Spring may log an event. */
    @Override
    public String toString() {
        return "WrongRejectionEvent[guard=" + guard + ", method=" + method + "]";
    }
}
