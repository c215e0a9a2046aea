package dev.bloomguard.spring.internal.jdbc;

import java.time.Duration;

/**
 * How long the sources wait.
 *
 * @param shortWait for a probe, a count or a routine catch-up
 * @param longWait for the next row of a scan, which may follow a large sort, and for a catch-up with a backlog
 * @param progressEvery between the log lines of a scan
 */
record Timing(Duration shortWait, Duration longWait, Duration progressEvery) {

    static final Timing DEFAULT = new Timing(Duration.ofSeconds(30), Duration.ofMinutes(10), Duration.ofSeconds(10));
}
