package dev.bloomguard;

import dev.bloomguard.State.Doubt;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** See {@link GuardStatus}. */
record Status(
        GuardMode mode,
        boolean rejecting,
        String reason,
        long keys,
        long bytes,
        double errorRate,
        long rejected,
        long passed,
        long open,
        long falsePositives,
        long wrongRejections,
        long scans,
        Duration scanTime,
        long writerWaits,
        Duration writerWaitTime)
        implements GuardStatus {

    static Status of(State state, @Nullable String reason, Counters counters) {
        return new Status(
                state.mode(),
                reason == null,
                reason == null ? "rejecting" : reason,
                state.filter().keys(),
                state.has(Doubt.NO_FILTER) ? 0 : state.filter().bytes(),
                state.filter().currentErrorRate(),
                counters.rejected.sum(),
                counters.passed.sum(),
                counters.open.sum(),
                counters.falsePositives.sum(),
                counters.wrongRejections.sum(),
                counters.scans.sum(),
                Duration.ofNanos(counters.scanTime.sum()),
                counters.writerWaits.sum(),
                Duration.ofNanos(counters.writerWaitTime.sum()));
    }
}
