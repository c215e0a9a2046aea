package dev.bloomguard;

import dev.bloomguard.key.KeyFormat;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Where a guard's keys come from. It must see every row that any caller can: the primary database, all tenants. */
@FunctionalInterface
public interface KeySource {

    /**
     * Gives every key to the sink, in any order and from any thread, and returns when it is done. Null keys are
     * skipped. A scan that cannot be completed must throw.
     */
    void forEach(Consumer<Object> sink) throws Exception;

    /** How the keys compare. Asked before each scan, unless the guard was given a format. */
    default KeyFormat keyFormat() throws Exception {
        return KeyFormat.exact();
    }

    /** About how many keys there are. Without it, a source of over a million keys is scanned twice at first. */
    default OptionalLong count() throws Exception {
        return OptionalLong.empty();
    }
}
