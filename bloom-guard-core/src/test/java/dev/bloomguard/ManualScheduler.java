package dev.bloomguard;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Time that moves only when a test says so. Tasks run on the test's thread. */
final class ManualScheduler implements Scheduler {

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
    public void close() {
        queue.clear();
    }

    void runDue() {
        advance(Duration.ZERO);
    }

    void advance(Duration time) {
        long end = now + time.toNanos();
        while (!queue.isEmpty() && queue.peek().at() <= end) {
            Due due = queue.remove();
            now = Math.max(now, due.at());
            due.task().run();
        }
        now = Math.max(now, end);
    }
}
