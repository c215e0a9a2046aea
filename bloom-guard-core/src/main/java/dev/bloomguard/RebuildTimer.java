package dev.bloomguard;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Decides when the next rebuild runs: one at a time, at the earliest time asked for, and none before the warm-up. */
final class RebuildTimer {

    private static final long NEVER = Long.MAX_VALUE;

    private final Scheduler scheduler;
    private final Runnable rebuild;
    private CompletableFuture<Void> waiting = new CompletableFuture<>();
    private @Nullable Future<?> alarm;
    private long dueAt = NEVER;
    private long notBefore;
    private boolean started;
    private boolean running;

    RebuildTimer(Scheduler scheduler, Runnable rebuild) {
        this.scheduler = scheduler;
        this.rebuild = rebuild;
    }

    /** A user's request, which ignores any back-off. */
    synchronized CompletableFuture<Void> requestNow() {
        started = true;
        setDue(scheduler.now());
        return waiting.copy();
    }

    synchronized void request(long delay) {
        if (started) {
            setDue(Math.max(scheduler.now() + delay, notBefore));
        }
    }

    /** Asks for a rebuild after the delay, and holds later requests back until then. */
    synchronized void backOff(long delay) {
        notBefore = scheduler.now() + delay;
        request(delay);
    }

    /** Called by the rebuild as it begins: it answers all requests so far, and completes the result for their makers. */
    synchronized CompletableFuture<Void> takeRequests() {
        CompletableFuture<Void> taken = waiting;
        dueAt = NEVER;
        if (!taken.isDone()) {
            waiting = new CompletableFuture<>();
        }
        return taken;
    }

    /** Called by the rebuild if it cannot begin yet. */
    synchronized void postpone(long delay) {
        dueAt = scheduler.now() + delay;
    }

    /** Fails all requests, now and later. */
    void close(Exception cause) {
        CompletableFuture<Void> pending;
        synchronized (this) {
            pending = waiting;
            waiting = CompletableFuture.failedFuture(cause);
        }
        pending.completeExceptionally(cause);
    }

    private void setDue(long time) {
        if (time < dueAt) {
            dueAt = time;
            setAlarm();
        }
    }

    private void setAlarm() {
        if (running || dueAt == NEVER) {
            return;
        }
        if (alarm != null) {
            alarm.cancel(false);
        }
        alarm = scheduler.after(Math.max(0, dueAt - scheduler.now()), this::ring);
    }

    private void ring() {
        synchronized (this) {
            if (running || dueAt > scheduler.now()) {
                return;
            }
            running = true;
        }
        try {
            rebuild.run();
        } finally {
            synchronized (this) {
                running = false;
                setAlarm();
            }
        }
    }
}
