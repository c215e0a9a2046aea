package dev.bloomguard.internal.lookup;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.internal.Callers;
import dev.bloomguard.internal.WrongRejectionListener;
import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.internal.source.KeyLog;
import dev.bloomguard.key.KeyFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A guard's checked settings. Times are in nanoseconds; {@link BloomGuard.Builder} explains most of them.
 *
 * @param learnsWrites whether the guard is told of every write, as it is unless it shares through the database
 * @param keyLog null if the guard never uses one
 * @param scans false if the guard never reads the whole source
 * @param recentOutcomes where {@link RecentOutcomes} are kept, if the guard has methods
 */
public record Settings(
        String name,
        KeySource source,
        @Nullable KeyFormat format,
        double errorRate,
        long expectedKeys,
        boolean learnsWrites,
        @Nullable KeyLog keyLog,
        boolean scans,
        long rebuildEvery,
        long overlap,
        @Nullable KeySource catchUp,
        long catchUpEvery,
        long confirmEvery,
        int auditOneIn,
        int auditsPerSecond,
        Callers callers,
        @Nullable Map<Long, Integer> recentOutcomes,
        WrongRejectionListener listener) {

    public GuardLog log() {
        return new GuardLog(name);
    }

    /** False while the filter is only a hint, and the source confirms every rejection. */
    public boolean filterMayReject() {
        return learnsWrites || (keyLog != null && keyLog.isInUse());
    }

    /** Whether the scan is the cheap one that the library's own sources offer for a filter that never rejects. */
    public boolean scansForHint() {
        return !filterMayReject() && source instanceof ConfirmingSource;
    }
}
