package dev.bloomguard.benchmarks.setup;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Threads that each repeat a step until their time is up, or until the step returns false. */
public final class Callers {

    private final List<FutureTask<Void>> tasks = new ArrayList<>();

    public Callers(int threads, Duration time, BooleanSupplier step) {
        long end = System.nanoTime() + time.toNanos();
        for (int i = 0; i < threads; i++) {
            FutureTask<Void> task = new FutureTask<>(() -> {
                boolean more = true;
                while (more && System.nanoTime() - end < 0) {
                    more = step.getAsBoolean();
                }
                return null;
            });
            tasks.add(task);
            new Thread(task).start();
        }
    }

    /** Waits for all threads, and throws if a step did. */
    public void await() throws InterruptedException, ExecutionException {
        for (FutureTask<Void> task : tasks) {
            task.get();
        }
    }

    /** Has the threads repeat a call for that long, and returns the calls a second. */
    public static double rate(int threads, Duration time, Runnable call)
            throws InterruptedException, ExecutionException {
        LongAdder calls = new LongAdder();
        long start = System.nanoTime();
        new Callers(threads, time, () -> {
                    call.run();
                    calls.increment();
                    return true;
                })
                .await();
        return calls.sum() * 1e9 / (System.nanoTime() - start);
    }

    public static void sleep(Duration time) {
        sleepUntil(System.nanoTime() + time.toNanos());
    }

    /** On Java 17, {@link Thread#sleep} rounds to milliseconds. */
    public static void sleepUntil(long nanoTime) {
        for (long left; (left = nanoTime - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(left);
        }
    }
}
