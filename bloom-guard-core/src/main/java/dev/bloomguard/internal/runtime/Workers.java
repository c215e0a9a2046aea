package dev.bloomguard.internal.runtime;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Runs the tasks of one {@link Lane} in their order, and no more at a time than it has permits. */
final class Workers {

    /** A task that deals with fewer keys than this within the lane's patience is taken for blocked. */
    private static final long LEAST_PROGRESS = 1_000;

    private final Lane lane;
    private final Executor threads;
    private final ScheduledExecutorService timer;

    // Guarded by this.
    private final Queue<Job> waiting = new ArrayDeque<>();
    private final Set<Job> permitted = new HashSet<>();
    private boolean reviewIsPlanned;

    Workers(Lane lane, Executor threads, ScheduledExecutorService timer) {
        this.lane = lane;
        this.threads = threads;
        this.timer = timer;
    }

    /** The task must not throw. */
    void submit(Runnable task, LongSupplier progress) {
        synchronized (this) {
            waiting.add(new Job(task, progress));
        }
        startPermittedJobs();
    }

    private void startPermittedJobs() {
        for (Job job = nextAfter(null); job != null; job = nextAfter(null)) {
            Job first = job;
            threads.execute(() -> work(first));
        }
    }

    private void work(Job first) {
        for (Job job = first; job != null; job = nextAfter(job)) {
            job.task.run();
        }
    }

    /** Takes back the permit of a job that has ended, and gives one to the next job if there is one to give. */
    private synchronized @Nullable Job nextAfter(@Nullable Job ended) {
        permitted.remove(ended);
        Job next = permitted.size() < lane.permits ? waiting.poll() : null;
        if (next != null) {
            next.noteProgress();
            permitted.add(next);
        }
        if (!waiting.isEmpty() && !reviewIsPlanned) {
            reviewIsPlanned = true;
            var unused = timer.schedule(this::review, lane.patience.toNanos() / 4, NANOSECONDS);
        }
        return next;
    }

    /** A blocked job runs on, but its permit goes to a job that waits. */
    private void review() {
        synchronized (this) {
            reviewIsPlanned = false;
            if (!waiting.isEmpty()) {
                permitted.removeIf(Job::isBlocked);
            }
        }
        startPermittedJobs();
    }

    private final class Job {

        private final Runnable task;
        private final LongSupplier progress;
        private long notedProgress;
        private long notedAt;

        Job(Runnable task, LongSupplier progress) {
            this.task = task;
            this.progress = progress;
        }

        void noteProgress() {
            notedProgress = progress.getAsLong();
            notedAt = System.nanoTime();
        }

        boolean isBlocked() {
            if (progress.getAsLong() - notedProgress >= LEAST_PROGRESS) {
                noteProgress();
            }
            return System.nanoTime() - notedAt >= lane.patience.toNanos();
        }
    }
}
