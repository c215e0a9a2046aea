package dev.bloomguard;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Real time, and two daemon threads, so that catch-ups go on during a long scan. */
final class ThreadScheduler implements Scheduler {

    private final long origin = System.nanoTime();
    private final ScheduledThreadPoolExecutor executor;

    ThreadScheduler(String guard) {
        executor = new ScheduledThreadPoolExecutor(
                2,
                task -> {
                    Thread thread = new Thread(task, "bloom-guard-" + guard);
                    thread.setDaemon(true);
                    return thread;
                },
                new ThreadPoolExecutor.DiscardPolicy());
        executor.setRemoveOnCancelPolicy(true);
    }

    @Override
    public long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public Future<?> after(long delay, Runnable task) {
        return executor.schedule(task, delay, TimeUnit.NANOSECONDS);
    }

    @Override
    public void close() {
        executor.shutdownNow();
        try {
            executor.awaitTermination(2, TimeUnit.SECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
