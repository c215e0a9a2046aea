package dev.bloomguard.benchmarks.lookups;

import static dev.bloomguard.benchmarks.report.Table.figure;

import dev.bloomguard.benchmarks.lookups.Application.Outcome;
import dev.bloomguard.benchmarks.setup.Callers;
import dev.bloomguard.benchmarks.setup.MeteredServer.Work;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** The lookups of one situation: how many threads ask for which keys, and by which route through the application. */
record Traffic(int threads, Keys keys, BiFunction<Application, String, Outcome> route) {

    enum Keys {
        /** Each thread asks for the next absent key as soon as it has an answer. */
        ABSENT,
        /** Absent keys arrive at random times, 5,000 a second, whether or not earlier ones have their answers. */
        ABSENT_AT_A_STEADY_RATE,
        /** Rows from outside that the filter lacks, each read once. */
        JUST_WRITTEN
    }

    /** What one turn of one application came to. */
    record Turn(long lookups, long passed, Work work) {

        double lookupsPerSecond() {
            return lookups / work.seconds();
        }

        double passedShare() {
            return (double) passed / lookups;
        }

        double queriesPerKey() {
            return (double) work.onTable() / lookups;
        }

        double cpuPerKey() {
            return work.cpuMicros() / lookups;
        }
    }

    /** Lookups of rows that were written around the application. */
    static final class OutsideRows {
        private final LongAdder lookedUp = new LongAdder();
        private final LongAdder rejected = new LongAdder();

        void count(Outcome outcome) {
            if (outcome == Outcome.MISSED) {
                throw new IllegalStateException("The application's own query missed a committed row.");
            }
            lookedUp.increment();
            rejected.add(outcome == Outcome.REJECTED ? 1 : 0);
        }

        @Override
        public String toString() {
            return figure(rejected.sum()) + " of " + figure(lookedUp.sum());
        }
    }

    private static final double STEADY_GAP_NANOS = 1e9 / 5_000;
    private static final int ROWS_JUST_WRITTEN = 4_000;
    private static final Duration WRITER_PAUSE = Duration.ofMillis(2);

    /** Runs for that long, or until the rows just written have all been read. Statements on the named table are counted apart. */
    Turn run(Application application, ItemTable table, String countedTable, Duration time, OutsideRows outside)
            throws InterruptedException, ExecutionException {
        Queue<String> rows =
                new ConcurrentLinkedQueue<>(keys == Keys.JUST_WRITTEN ? table.insert(ROWS_JUST_WRITTEN) : List.of());
        LongAdder lookups = new LongAdder();
        LongAdder passed = new LongAdder();
        Supplier<Work> meter = table.server.startMeter(countedTable);
        long start = System.nanoTime();
        AtomicLong arrival = new AtomicLong(start);
        new Callers(threads, time, () -> {
                    String key =
                            switch (keys) {
                                case ABSENT -> table.absentKey();
                                case ABSENT_AT_A_STEADY_RATE ->
                                    awaitArrival(arrival, start + time.toNanos()) ? table.absentKey() : null;
                                case JUST_WRITTEN -> rows.poll();
                            };
                    if (key == null) {
                        return false;
                    }
                    Outcome outcome = route.apply(application, key);
                    if (keys == Keys.JUST_WRITTEN) {
                        outside.count(outcome);
                    } else if (outcome == Outcome.FOUND) {
                        throw new IllegalStateException("An absent key was found.");
                    }
                    lookups.increment();
                    passed.add(outcome == Outcome.REJECTED ? 0 : 1);
                    return true;
                })
                .await();
        return new Turn(lookups.sum(), passed.sum(), meter.get());
    }

    /** Takes the next arrival and waits for its time, unless that is after the end. */
    static boolean awaitArrival(AtomicLong lastArrival, long end) {
        long due = lastArrival.addAndGet(
                (long) (STEADY_GAP_NANOS * ThreadLocalRandom.current().nextExponential()));
        if (due - end >= 0) {
            return false;
        }
        Callers.sleepUntil(due);
        return true;
    }

    /** Starts a writer that inserts one row after another, and looks each up at once by this traffic's route. */
    Callers startWriter(Application application, ItemTable table, Duration time, OutsideRows outside) {
        return new Callers(1, time, () -> {
            outside.count(route.apply(application, table.insert(1).get(0)));
            Callers.sleepUntil(System.nanoTime() + WRITER_PAUSE.toNanos());
            return true;
        });
    }
}
