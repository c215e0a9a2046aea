package dev.bloomguard.internal.engine;

import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** Time that moves only when a test says so. Tasks run on the test's thread. */
public final class ManualScheduler implements Scheduler {

    private record Due(long at, long order, FutureTask<?> task) {}

    private final PriorityQueue<Due> queue =
            new PriorityQueue<>(Comparator.comparingLong(Due::at).thenComparingLong(Due::order));
    private long now;
    private long order;

    @Override
    public long now() {
        return now;
    }

    @Override
    public Future<?> after(long delay, Runnable task) {
        FutureTask<?> future = new FutureTask<>(task, null);
        queue.add(new Due(now + delay, order++, future));
        return future;
    }

    @Override
    public void run(Lane lane, Runnable task, LongSupplier progress) {
        var unused = after(0, task);
    }

    @Override
    public void close() {
        queue.clear();
    }

    /** The same time for one of several guards, whose tasks are dropped once it is closed or the condition holds. */
    public Scheduler untilClosedOr(BooleanSupplier stopped) {
        return new Scheduler() {
            private boolean closed;

            @Override
            public long now() {
                return now;
            }

            @Override
            public Future<?> after(long delay, Runnable task) {
                return ManualScheduler.this.after(delay, () -> {
                    if (!closed && !stopped.getAsBoolean()) {
                        task.run();
                    }
                });
            }

            @Override
            public void run(Lane lane, Runnable task, LongSupplier progress) {
                var unused = after(0, task);
            }

            @Override
            public void close() {
                closed = true;
            }
        };
    }

    void runDue() {
        advance(Duration.ZERO);
    }

    public void advance(Duration time) {
        long end = now + time.toNanos();
        while (!queue.isEmpty() && queue.peek().at() <= end) {
            Due due = queue.remove();
            now = Math.max(now, due.at());
            due.task().run();
        }
        now = Math.max(now, end);
    }
}
