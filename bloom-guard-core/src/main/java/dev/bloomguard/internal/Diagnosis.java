package dev.bloomguard.internal;

import java.time.Duration;
import java.util.Optional;

/** What an operator can ask of a guard beyond its public status. */
public interface Diagnosis {

    /** Tells a key's verdict in words, with the step that decided. It may ask the source, but counts and audits nothing. */
    String explain(Object key);

    /** The lookups that passed for this cause. The causes add up to the status's {@code open()}. */
    long open(OpenCause cause);

    /** The number of scans that failed. */
    long failedScans();

    /** The number of times that the source was asked about keys, for callers, the recheck and the audit. */
    long statements();

    /** The number of keys in those statements. */
    long askedKeys();

    /** How often a caller waited for a confirmation. */
    long confirmationWaits();

    /** The time that those waits took together. */
    Duration confirmationWaitTime();

    /** How the guard answers for an absent key, in words that follow its name. */
    String way();

    /** How often the key log has been read, for all guards of its database together. */
    long logReads();

    /** The time since the key log last gave the guard every new key, or nothing if the guard does not use a log. */
    Optional<Duration> logBehind();

    /** The time since the filter was built from a scan, or nothing if it was not. */
    Optional<Duration> filterAge();
}
