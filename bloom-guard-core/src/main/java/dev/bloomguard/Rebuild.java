package dev.bloomguard;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.State.Doubt;
import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.sharing.internal.Membership;
import java.lang.System.Logger.Level;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Scans the source into a new filter while the old one serves, and swaps only after a complete scan. */
final class Rebuild {

    /** Spares the database and the heap: a process scans one source at a time. */
    private static final Lock ONE_SCAN = new ReentrantLock(true);

    private static final long FIRST_RETRY = SECONDS.toNanos(1);
    private static final long LAST_RETRY = MINUTES.toNanos(1);

    private final Settings settings;
    private final Scheduler scheduler;
    private final RebuildTimer timer;
    private final Hasher hasher;
    private final KnownKeys known;
    private final Membership membership;
    private final Writes writes;
    private final CatchUp catchUp;
    private final Audit audit;
    private final Counters counters;
    private long retryDelay;
    private boolean refitting;

    Rebuild(
            Settings settings,
            Scheduler scheduler,
            RebuildTimer timer,
            Hasher hasher,
            KnownKeys known,
            Membership membership,
            Writes writes,
            CatchUp catchUp,
            Audit audit,
            Counters counters) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.timer = timer;
        this.hasher = hasher;
        this.known = known;
        this.membership = membership;
        this.writes = writes;
        this.catchUp = catchUp;
        this.audit = audit;
        this.counters = counters;
    }

    void run() {
        if (!known.canBeginScan()) {
            timer.postpone(Math.min(FIRST_RETRY, settings.overlap()));
            return;
        }
        CompletableFuture<Void> requests = null;
        try {
            // The members settle only once they agree on the key format.
            hasher.askSource();
            catchUp.start();
            long generation = membership.beginScan();
            requests = timer.takeRequests();
            ONE_SCAN.lockInterruptibly();
            try {
                scan(generation);
            } finally {
                known.endScan();
                ONE_SCAN.unlock();
            }
            planNext();
            requests.complete(null);
        } catch (Throwable failure) {
            requests = requests == null ? timer.takeRequests() : requests;
            planRetry(failure);
            requests.completeExceptionally(failure);
        }
    }

    private void scan(long generation) throws Exception {
        long start = scheduler.now();
        boolean first = known.state().has(Doubt.NO_FILTER);
        long estimate = !first
                ? known.state().filter().keys()
                : settings.expectedKeys() > 1
                        ? settings.expectedKeys()
                        : settings.source().count().orElse(0);
        NextFilter next = new NextFilter(settings, estimate);
        Audit.Search search = audit.beginSearch();
        known.beginScan(next);
        writes.addOpenKeysTo(next);
        settings.source().forEach(key -> {
            if (known.state().has(Doubt.CLOSED)) {
                throw new CancellationException("The guard is closed.");
            }
            if (key != null) {
                long hash = hasher.hash(key);
                search.see(hash);
                next.addStored(hash);
            }
        });
        // The bulk of the work, done before the swap makes writers wait.
        Layers filter = next.flush();
        known.swap(next, generation);
        search.end();
        long took = scheduler.now() - start;
        counters.scans.increment();
        counters.scanTime.add(took);
        String done = "scanned " + filter.keys() + " keys into " + filter.bytes() + " bytes in "
                + NANOSECONDS.toMillis(took) + " ms";
        Guard.log(Level.INFO, settings, done, null);
    }

    private void planNext() {
        retryDelay = 0;
        Layers filter = known.state().filter();
        long needed = NextFilter.capacityFor(settings.expectedKeys(), filter.keys());
        // The estimate was off. Never twice in a row, or a source whose size swings would be scanned without end.
        refitting = !refitting && (filter.hasGrown() || filter.capacity() > needed + needed / 8);
        if (refitting) {
            timer.request(0);
        } else if (settings.rebuildEvery() > 0) {
            timer.request(jittered(settings.rebuildEvery()));
        }
    }

    private void planRetry(Throwable failure) {
        if (known.state().has(Doubt.CLOSED)) {
            return;
        }
        Guard.log(retryDelay == 0 ? Level.WARNING : Level.DEBUG, settings, "failed to scan, and will retry", failure);
        known.update(state -> state.has(Doubt.NO_FILTER)
                ? state.with(Doubt.NO_FILTER, "the warm-up failed and will be retried: " + failure)
                : state);
        retryDelay = Math.min(LAST_RETRY, Math.max(FIRST_RETRY, 2 * retryDelay));
        timer.backOff(jittered(retryDelay));
    }

    /** Keeps instances that started together from scanning together. */
    private static long jittered(long delay) {
        return (long) (delay * ThreadLocalRandom.current().nextDouble(0.9, 1.1));
    }
}
