package dev.bloomguard.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.internal.OpenCause;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** The running totals behind a guard's status. Times are in nanoseconds. */
final class Counters {

    final LongAdder rejected = new LongAdder();
    final LongAdder confirmed = new LongAdder();
    final LongAdder passed = new LongAdder();
    final LongAdder falsePositives = new LongAdder();
    final LongAdder wrongRejections = new LongAdder();
    final LongAdder scans = new LongAdder();
    final LongAdder scanTime = new LongAdder();
    final LongAdder failedScans = new LongAdder();
    final LongAdder statements = new LongAdder();
    final LongAdder askedKeys = new LongAdder();
    final LongAdder confirmationWaits = new LongAdder();
    final LongAdder confirmationWaitTime = new LongAdder();
    final LongAdder writerWaits = new LongAdder();
    final LongAdder writerWaitTime = new LongAdder();

    private final Map<OpenCause, LongAdder> open = new EnumMap<>(OpenCause.class);

    Counters() {
        for (OpenCause cause : OpenCause.values()) {
            open.put(cause, new LongAdder());
        }
    }

    LongAdder open(OpenCause cause) {
        return requireNonNull(open.get(cause));
    }

    long allOpen() {
        return open.values().stream().mapToLong(LongAdder::sum).sum();
    }
}
