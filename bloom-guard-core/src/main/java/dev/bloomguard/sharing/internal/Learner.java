package dev.bloomguard.sharing.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A guard, as the sharing protocol sees it. No method blocks for long or calls back into the protocol. */
public interface Learner {

    /** The format id of a guard that cannot hash yet. What it publishes until then means the same in every format. */
    String UNKNOWN_FORMAT = "unknown";

    String name();

    Duration overlap();

    /** The id of the guard's key format. It changes at most once, when the source first names the format. */
    String formatId();

    /** Takes the hashes of keys that other instances added. Any value, 0 too, is carried as it is. */
    void learn(long[] hashes);

    /** Asks for a scan, because the filter belongs to no generation or to an earlier one. */
    void rebuild();

    /** Takes the name of the mode that was set for all instances, or null if it was cleared. */
    default void obeyMode(@Nullable String mode) {}

    /** Some instance, which may be this one, found a row that was written around the guard so long ago. */
    default void turnCareful(Duration sinceCaught) {}

    /** An operator has ended the carefulness, on any instance. */
    default void trustAgain() {}
}
