package dev.bloomguard.sharing.internal;

import java.time.Duration;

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
}
