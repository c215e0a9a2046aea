package dev.bloomguard.internal.engine;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.internal.Callers;
import dev.bloomguard.internal.WrongRejectionListener;
import dev.bloomguard.key.KeyFormat;
import org.jspecify.annotations.Nullable;

/**
 * A guard's checked settings. Times are in nanoseconds; {@link BloomGuard.Builder} explains most of them.
 *
 * @param filterMayReject false if the filter is only ever a hint, and the source confirms every rejection
 * @param scans false if the guard never reads the whole source
 */
record Settings(
        String name,
        KeySource source,
        @Nullable KeyFormat format,
        double errorRate,
        long expectedKeys,
        boolean filterMayReject,
        boolean scans,
        long rebuildEvery,
        long overlap,
        @Nullable KeySource catchUp,
        long catchUpEvery,
        long confirmEvery,
        int auditOneIn,
        int auditsPerSecond,
        Callers callers,
        WrongRejectionListener listener) {}
