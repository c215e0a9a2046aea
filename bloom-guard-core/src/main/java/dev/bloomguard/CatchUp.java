package dev.bloomguard;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.State.Doubt;
import java.lang.System.Logger.Level;
import java.util.concurrent.Future;

/** Learns the rows that were written around the guard, at a fixed interval and whenever the audit asks. */
final class CatchUp {

    private final Settings settings;
    private final Scheduler scheduler;
    private final Hasher hasher;
    private final KnownKeys known;
    private boolean started;

    CatchUp(Settings settings, Scheduler scheduler, Hasher hasher, KnownKeys known) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.hasher = hasher;
        this.known = known;
    }

    /** The first run comes before the first scan, so that no row falls between the two. */
    void start() throws Exception {
        if (!started && settings.catchUp() != null) {
            ask();
            started = true;
            scheduler.every(settings.catchUpEvery(), this::run);
        }
    }

    /** Says whether the guard has caught up. */
    synchronized boolean run() {
        if (settings.catchUp() == null) {
            return true;
        }
        // A run that hangs has not failed yet, but the rows that it should bring are overdue.
        Future<?> overdue = scheduler.after(
                Math.max(settings.catchUpEvery(), SECONDS.toNanos(1)),
                () -> known.doubt(Doubt.CATCH_UP, "the catch-up takes longer than its interval"));
        try {
            ask();
            known.doubt(Doubt.CATCH_UP, null);
            return true;
        } catch (Throwable failure) {
            if (known.doubt(Doubt.CATCH_UP, "the catch-up fails: " + failure)
                    && !known.state().has(Doubt.CLOSED)) {
                Guard.log(Level.WARNING, settings, "passes every key until a catch-up succeeds", failure);
            }
            return false;
        } finally {
            overdue.cancel(false);
        }
    }

    private synchronized void ask() throws Exception {
        KeySource recent = settings.catchUp();
        if (recent != null) {
            recent.forEach(key -> {
                if (key != null) {
                    known.addCommitted(hasher.hash(key));
                }
            });
        }
    }
}
