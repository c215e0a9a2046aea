package dev.bloomguard;

import java.util.concurrent.atomic.LongAdder;

/** The running totals behind {@link GuardStatus}. Times are in nanoseconds. */
final class Counters {
    final LongAdder rejected = new LongAdder();
    final LongAdder passed = new LongAdder();
    final LongAdder open = new LongAdder();
    final LongAdder falsePositives = new LongAdder();
    final LongAdder wrongRejections = new LongAdder();
    final LongAdder scans = new LongAdder();
    final LongAdder scanTime = new LongAdder();
    final LongAdder writerWaits = new LongAdder();
    final LongAdder writerWaitTime = new LongAdder();
}
