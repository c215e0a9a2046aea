package dev.bloomguard;

import dev.bloomguard.key.KeyFormat;
import org.jspecify.annotations.Nullable;

/** A guard's checked settings. Times are in nanoseconds; see {@link BloomGuard.Builder} for their meaning. */
record Settings(
        String name,
        KeySource source,
        @Nullable KeyFormat format,
        double errorRate,
        long expectedKeys,
        long rebuildEvery,
        long overlap,
        @Nullable KeySource catchUp,
        long catchUpEvery,
        int auditOneIn,
        int auditsPerSecond) {}
