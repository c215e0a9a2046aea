package dev.bloomguard.internal;

import org.jspecify.annotations.Nullable;

/** What an operator can ask of a guard beyond its public status. */
public interface Diagnosis {

    /** Tells a key's verdict in words, with the step that decided. It may ask the source, but counts and audits nothing. */
    String explain(Object key);

    /** The lookups that passed for this cause. The causes add up to the status's {@code open()}. */
    long open(OpenCause cause);

    /** The number of scans that failed. */
    long failedScans();

    /** Why the last scan failed, or null if it did not. It holds no key. */
    @Nullable
    String scanFailure();

    /** The number of times that the source was asked about keys, for callers, the recheck and the audit. */
    long statements();
}
