package dev.bloomguard.internal.rebuild;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.runtime.BackOff;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the next scan runs: one at a time, at the earliest time asked for, and none before the first that a user
 * asks for. Scans that callers or writers can cause come ever more rarely, so that nobody can keep a guard scanning.
 */
public final class ScanSchedule {

    /** The work that is scheduled. */
    interface Job {
        void run();

        /** Where the next run belongs. */
        Lane lane();

        /** Counts the keys that all runs have read. */
        long progress();
    }

    private static final long NEVER = Long.MAX_VALUE;
    private static final int MOST_OVERLAPS_BETWEEN_SCANS = 32;
    private static final int MOST_SCANS_FOR_MISSED_KEYS = 3;
    private static final long CALM_AFTER_MISSED_KEYS = MINUTES.toNanos(30);
    private static final long NEW_GENERATION_JITTER = MILLISECONDS.toNanos(250);
    private static final long STREAK_BREAK = MINUTES.toNanos(10);
    private static final int FREE_SCANS_OF_A_STREAK = 3;
    private static final int LONGEST_REST = 9;

    private final Scheduler scheduler;
    private final long overlap;

    // Guarded by this.
    private final BackOff afterMissedKeys;
    private final BackOff afterGrowth;
    private final List<CompletableFuture<Void>> taken = new ArrayList<>();
    private @Nullable Job job;
    private CompletableFuture<Void> waiting = new CompletableFuture<>();
    private @Nullable Future<?> alarm;
    private long dueAt = NEVER;
    private long resumeAt = NEVER;
    private long notBefore;
    private boolean running;
    private int missedKeyScans;
    private long lastMissedKeyAt;
    private int streak;
    private long lastScanEndedAt;
    private long restedAt;

    public ScanSchedule(Settings settings, Scheduler scheduler) {
        this.scheduler = scheduler;
        overlap = settings.overlap();
        long longest = MOST_OVERLAPS_BETWEEN_SCANS * Math.min(overlap, HOURS.toNanos(1));
        afterMissedKeys = new BackOff(overlap, longest);
        afterGrowth = new BackOff(overlap, longest);
    }

    /** A user's request, which ignores any back-off. The result is that of a scan which begins after this call. */
    public synchronized CompletableFuture<Void> requestNow(Job scan) {
        job = scan;
        setDue(scheduler.now());
        return waiting.copy();
    }

    public synchronized void request(long delay) {
        if (job != null) {
            setDue(Math.max(scheduler.now() + delay, notBefore));
        }
    }

    /** A row was written whose key the filter lacks. Only a scan after the overlap is sure to see that row. */
    synchronized void requestForMissedKey() {
        missedKeyScans = scheduler.now() - lastMissedKeyAt < CALM_AFTER_MISSED_KEYS ? missedKeyScans + 1 : 1;
        lastMissedKeyAt = scheduler.now();
        request(Math.max(overlap + 1, afterMissedKeys.next(scheduler.now())));
    }

    /** Whether several scans in a row have been asked for like that, with no calm in between or since. */
    synchronized boolean keepsMissingKeys() {
        return missedKeyScans >= MOST_SCANS_FOR_MISSED_KEYS
                && scheduler.now() - lastMissedKeyAt < CALM_AFTER_MISSED_KEYS;
    }

    public synchronized void forgetMissedKeys() {
        missedKeyScans = 0;
    }

    /** The filter is nearly full, or has grown a layer. */
    synchronized void requestForGrowth() {
        request(Math.max(overlap, afterGrowth.next(scheduler.now())));
    }

    /** The filter may lack keys of other instances, which all ask for a scan at the same moment. */
    public synchronized void requestForNewGeneration() {
        request(Math.max(0, restedAt - scheduler.now())
                + ThreadLocalRandom.current().nextLong(NEW_GENERATION_JITTER));
    }

    /** Asks for a scan after the delay, and holds later requests back until then. */
    public synchronized void holdBack(long delay) {
        notBefore = scheduler.now() + delay;
        request(delay);
    }

    /** Called by the job if it has to wait for something. No request makes it run sooner. */
    synchronized void resumeAfter(long delay) {
        resumeAt = scheduler.now() + delay;
    }

    /** Called by the job as it prepares a new filter, which will serve all requests so far. */
    synchronized void takeRequests() {
        dueAt = NEVER;
        if (!waiting.isDone()) {
            taken.add(waiting);
            waiting = new CompletableFuture<>();
        }
    }

    /** Tells those whose requests were taken that the new filter serves, or why it does not. */
    void answerRequests(@Nullable Throwable failure) {
        List<CompletableFuture<Void>> answered;
        synchronized (this) {
            answered = List.copyOf(taken);
            taken.clear();
        }
        // Outside the lock, because this runs whatever users have chained to their results.
        for (CompletableFuture<Void> request : answered) {
            if (failure == null) {
                request.complete(null);
            } else {
                request.completeExceptionally(failure);
            }
        }
    }

    /** Called by the job after a scan. When many follow each other, the source gets to rest for most of the time. */
    synchronized void noteScan(long began) {
        long now = scheduler.now();
        streak = began - lastScanEndedAt < STREAK_BREAK ? streak + 1 : 1;
        lastScanEndedAt = now;
        restedAt = now + (now - began) * Math.min(LONGEST_REST, Math.max(0, streak - FREE_SCANS_OF_A_STREAK));
    }

    /** Fails all requests, now and later. */
    public void close(Exception cause) {
        synchronized (this) {
            takeRequests();
            waiting = CompletableFuture.failedFuture(cause);
        }
        answerRequests(cause);
    }

    private void setDue(long time) {
        if (time < dueAt) {
            dueAt = time;
            setAlarm();
        }
    }

    private long nextRunAt() {
        return resumeAt != NEVER ? resumeAt : dueAt;
    }

    private void setAlarm() {
        if (running || nextRunAt() == NEVER) {
            return;
        }
        if (alarm != null) {
            alarm.cancel(false);
        }
        alarm = scheduler.after(Math.max(0, nextRunAt() - scheduler.now()), this::ring);
    }

    private synchronized void ring() {
        Job due = job;
        if (due != null && !running && nextRunAt() <= scheduler.now()) {
            resumeAt = NEVER;
            running = true;
            scheduler.run(due.lane(), () -> run(due), due::progress);
        }
    }

    private void run(Job due) {
        try {
            due.run();
        } finally {
            synchronized (this) {
                running = false;
                setAlarm();
            }
        }
    }
}
