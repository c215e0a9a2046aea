package dev.bloomguard;

import java.util.concurrent.Future;

/** A guard's clock and threads. Times are in nanoseconds. */
interface Scheduler {

    /** The time since the scheduler was made. */
    long now();

    /** Runs the task on another thread after the delay. Does nothing once closed. */
    Future<?> after(long delay, Runnable task);

    /** Runs the task again and again, with the delay before each run. */
    default void every(long delay, Runnable task) {
        var unused = after(delay, () -> {
            try {
                task.run();
            } finally {
                every(delay, task);
            }
        });
    }

    /** Interrupts running tasks and waits a bounded time for them. */
    void close();
}
