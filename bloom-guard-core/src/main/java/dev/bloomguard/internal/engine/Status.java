package dev.bloomguard.internal.engine;

import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.filter.internal.Layers;
import java.time.Duration;

/** See {@link GuardStatus}. */
record Status(
        GuardMode mode,
        boolean rejecting,
        boolean careful,
        String reason,
        long keys,
        long bytes,
        double errorRate,
        long rejected,
        long confirmed,
        long passed,
        long open,
        long falsePositives,
        long wrongRejections,
        long scans,
        Duration scanTime,
        long writerWaits,
        Duration writerWaitTime)
        implements GuardStatus {

    static Status of(State state, boolean rejecting, String reason, Counters counters) {
        Layers filter = state.filter();
        return new Status(
                state.mode(),
                rejecting,
                state.careful(),
                reason,
                filter.keys(),
                state.scanned() || filter.keys() > 0 ? filter.bytes() : 0,
                filter.currentErrorRate(),
                counters.rejected.sum(),
                counters.confirmed.sum(),
                counters.passed.sum(),
                counters.allOpen(),
                counters.falsePositives.sum(),
                counters.wrongRejections.sum(),
                counters.scans.sum(),
                Duration.ofNanos(counters.scanTime.sum()),
                counters.writerWaits.sum(),
                Duration.ofNanos(counters.writerWaitTime.sum()));
    }
}
