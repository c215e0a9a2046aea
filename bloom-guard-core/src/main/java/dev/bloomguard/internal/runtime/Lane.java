package dev.bloomguard.internal.runtime;

import java.time.Duration;

/**
 * The kinds of work that may block. Each has workers of its own, so that a long scan delays no confirmation. A task that
 * makes no progress for the lane's patience gives up its permit, so that it delays no other guard either.
 */
public enum Lane {
    /** The questions before a scan, such as how a column compares. They take little but round trips, so guards overlap them. */
    PROBE("probe", 4, Duration.ofSeconds(2)),
    /** One scan at a time spares the database and the heap. */
    SCAN("scan", 1, Duration.ofMillis(500)),
    /** Puts a scan's keys into its filter while the scan waits for more rows. */
    FILL("fill", 1, Duration.ofSeconds(1)),
    /** Statements that callers wait for. */
    CONFIRM("confirm", 4, Duration.ofMillis(100)),
    /** Catch-ups, the audit's checks and other short work that nobody waits for. */
    BACKGROUND("background", 2, Duration.ofMillis(250));

    final String threadName;
    final int permits;
    final Duration patience;

    Lane(String name, int permits, Duration patience) {
        this.threadName = "bloom-guard-" + name;
        this.permits = permits;
        this.patience = patience;
    }
}
