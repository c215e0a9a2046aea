package dev.bloomguard.internal.runtime;

import java.util.concurrent.Future;
import java.util.function.LongSupplier;

/** One guard's use of the clock and the threads. Times are in nanoseconds. Once it is closed, it starts no task. */
public interface Scheduler {

    /** A time that never goes back, from zero or later. */
    long now();

    /** Runs the task after the delay. All guards share the thread that does, so the task must not block. */
    Future<?> after(long delay, Runnable task);

    /**
     * Runs a task that may block, as soon as its lane has a permit.
     *
     * @param progress counts the keys that the task has dealt with; if that count hardly grows, the task is blocked
     */
    void run(Lane lane, Runnable task, LongSupplier progress);

    /** Runs a task that may block, and that counts as blocked whenever it is slow. */
    default void run(Lane lane, Runnable task) {
        run(lane, task, () -> 0);
    }

    /** Runs a task that may block, no sooner than after the delay. */
    default void runAfter(long delay, Lane lane, Runnable task) {
        if (delay <= 0) {
            run(lane, task);
        } else {
            var unused = after(delay, () -> run(lane, task));
        }
    }

    /** Runs a task that does not block again and again, with the delay before each run. */
    default void every(long delay, Runnable task) {
        var unused = after(delay, () -> {
            try {
                task.run();
            } finally {
                every(delay, task);
            }
        });
    }

    /** Cancels this guard's tasks, interrupts those that run, and waits a bounded time for them. */
    void close();
}
