package dev.bloomguard.internal;

import java.time.Duration;

/** The default of every setting. The builders and the starter's properties all take them from here. */
public final class Defaults {

    public static final double ERROR_RATE = 0.001;
    public static final Duration REBUILD_EVERY = Duration.ofHours(6);
    public static final Duration OVERLAP = Duration.ofSeconds(60);
    public static final Duration CATCH_UP_EVERY = Duration.ofSeconds(5);
    public static final Duration CONFIRM_EVERY = Duration.ofMillis(5);
    public static final int AUDIT_ONE_IN = 100;
    public static final int AUDITS_PER_SECOND = 10;

    private Defaults() {}
}
