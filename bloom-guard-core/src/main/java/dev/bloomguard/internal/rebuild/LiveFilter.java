package dev.bloomguard.internal.rebuild;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.filter.internal.FilterTooLargeException;
import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.internal.MissMemory;
import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.lookup.State.Doubt;
import dev.bloomguard.internal.rebuild.NextFilter.FilterSize;
import dev.bloomguard.internal.runtime.Scheduler;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Adds keys to the filter that serves, and swaps it for the one that a scan has built.
 *
 * <p>A row may commit after the scan's snapshot, so the new filter also gets every key that is added during the scan or in
 * the overlap before it. One lock puts each added key before or after the swap, so no key falls between two filters.
 * Lookups do not take that lock. Nobody holds it for more than a few thousand keys, so the thread that learns keys from
 * other instances never waits long for it.
 */
public final class LiveFilter {

    private static final String UNKNOWN_WRITTEN =
            "a row was written whose key could not be had, as in an upsert or a bulk statement"
                    + " without @BloomAdd, or whose key the key format"
                    + " cannot interpret; a rebuild follows after the overlap";
    private static final String KEEPS_MISSING_KEYS =
            "rows keep being written whose keys cannot be had, so it has stopped"
                    + " scanning for them; set sharing to database, or name those keys with @BloomAdd and call trustAgain";
    private static final String UNKNOWN_STORED =
            "the source holds a key that the key format cannot interpret; choose a format that fits every key";

    /** Without a scan the filter only spares confirmations, so it starts anew before it takes much memory. */
    private static final long MOST_HINTS = 4_000_000;

    private static final long FIRST_HINTS = 1_024;
    private static final int SLICES_PER_OVERLAP = 64;

    private final Settings settings;
    private final Scheduler scheduler;
    private final CurrentState state;
    private final KeyHasher hasher;
    private final ScanSchedule schedule;
    private final List<MissMemory> memories = new CopyOnWriteArrayList<>();

    private final ReentrantLock lock = new ReentrantLock();

    // Guarded by the lock.
    private final RecentKeys recent;
    private @Nullable NextFilter next;
    private long swappedAt;
    private boolean growthIsReported;
    private boolean cannotGrow;

    public LiveFilter(
            Settings settings, Scheduler scheduler, CurrentState state, KeyHasher hasher, ScanSchedule schedule) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.state = state;
        this.hasher = hasher;
        this.schedule = schedule;
        hasher.giveEarlyKeysTo(this::addAll);
        recent = new RecentKeys(settings.overlap() / SLICES_PER_OVERLAP);
    }

    public static Layers emptyHint(Settings settings) {
        return new Layers(FIRST_HINTS, settings.errorRate());
    }

    /** Keeps this memory true from now on, by having it forget each key that is learned. */
    public void register(MissMemory memory) {
        memories.add(memory);
    }

    /** A row with this key exists, so no earlier miss of it counts. */
    public void forgetMisses(long hash) {
        for (MissMemory memory : memories) {
            memory.forget(hash);
        }
    }

    /** Learns a key whose row may not be committed yet. */
    void add(long hash, long now) {
        lock.lock();
        try {
            put(hash);
            recent.add(hash, now);
        } finally {
            lock.unlock();
        }
    }

    /** The same for many keys. It lets other threads in between. */
    void addAll(long[] hashes) {
        for (int from = 0; from < hashes.length; from += HashList.CHUNK) {
            if (lock.hasQueuedThreads()) {
                // The lock is not fair, so without a pause this thread would take it again before the others wake.
                LockSupport.parkNanos(MICROSECONDS.toNanos(100));
            }
            int start = from;
            locked(() -> {
                long now = scheduler.now();
                for (int i = start; i < Math.min(hashes.length, start + HashList.CHUNK); i++) {
                    add(hashes[i], now);
                }
                return true;
            });
        }
    }

    /** Learns keys that other instances have added. */
    public void addFromOthers(long[] hashes) {
        addAll(hashes);
        state.noteArrival();
    }

    boolean holdsWithoutDoubt(long hash) {
        State current = state.get();
        return hash != CANNOT_TELL
                && current.scanned()
                && current.doubts().isEmpty()
                && current.filter().mightContain(hash);
    }

    /** Learns a key whose row any later scan will see. */
    public void addCommitted(long hash) {
        lock.lock();
        try {
            put(hash);
        } finally {
            lock.unlock();
        }
    }

    /** Learns a key from the key log. */
    public void addLogged(Object key) {
        addCommitted(hasher.hashOfRow(key));
        state.noteArrival();
    }

    private void put(long hash) {
        if (next != null) {
            next.addWritten(hash);
        }
        if (hash == CANNOT_TELL) {
            missKey(UNKNOWN_WRITTEN + hasher.culprit());
        } else if (!cannotGrow) {
            putInServingFilter(hash);
        }
        forgetMisses(hash);
    }

    private void putInServingFilter(long hash) {
        State current = state.get();
        Layers filter = current.filter();
        try {
            if (!filter.add(hash)) {
                return;
            }
        } catch (FilterTooLargeException noRoom) {
            cannotGrow = true;
            missKey("the filter cannot grow. " + noRoom.getMessage());
            return;
        }
        if (!current.scanned()) {
            if (filter.keys() >= Math.max(MOST_HINTS, settings.expectedKeys())) {
                state.change(it -> it.withHintFilter(emptyHint(settings)));
            }
        } else if (!growthIsReported && FilterSize.isNearlyFull(filter)) {
            growthIsReported = true;
            schedule.requestForGrowth();
        }
    }

    private void missKey(String reason) {
        if (!state.has(Doubt.MISSED_KEY) && state.raiseAndWarn(Doubt.MISSED_KEY, reason)) {
            scanForMissedKey();
        }
    }

    /** A source that can confirm is better off doing so than being scanned again and again. */
    private void scanForMissedKey() {
        if (state.has(Doubt.KEEPS_MISSING_KEYS)) {
            return;
        }
        if (schedule.keepsMissingKeys() && settings.source() instanceof QueryableKeySource) {
            state.raiseAndWarn(Doubt.KEEPS_MISSING_KEYS, KEEPS_MISSING_KEYS);
        } else {
            schedule.requestForMissedKey();
        }
    }

    /** Whether a scan could begin now. After a burst too large for the buffer, the overlap has to pass first. */
    boolean canBeginScan() {
        return locked(() -> recent.covers(scheduler.now() - settings.overlap()));
    }

    /** Gives the new filter the keys of the overlap, and from now on every key that is added. */
    void beginScan(NextFilter filter) {
        filter.addWritten(locked(() -> {
            next = filter;
            long since = scheduler.now() - settings.overlap();
            return recent.covers(since) ? recent.addedSince(since) : List.of(new long[] {CANNOT_TELL});
        }));
    }

    void abandonScan() {
        locked(() -> {
            next = null;
            return true;
        });
    }

    /** Makes the filter of a complete scan the one that serves. */
    Layers swap(NextFilter filter, long generation) {
        // The bulk of the work is done before writers have to wait.
        filter.flush();
        return locked(() -> {
            Layers complete = filter.flush();
            boolean lacksKeys = filter.storedKeyIsUnknown() || filter.writtenKeyIsMissing();
            if (filter.storedKeyIsUnknown()) {
                state.raiseAndWarn(Doubt.MISSED_KEY, UNKNOWN_STORED + hasher.culprit());
            } else if (lacksKeys && settings.filterMayReject()) {
                state.raise(Doubt.MISSED_KEY, UNKNOWN_WRITTEN + hasher.culprit());
                scanForMissedKey();
            }
            memories.forEach(MissMemory::forgetAll);
            state.change(it -> it.withScannedFilter(complete, generation));
            if (!lacksKeys) {
                state.clear(Doubt.MISSED_KEY);
                hasher.forgetCulprit();
            }
            next = null;
            swappedAt = scheduler.now();
            growthIsReported = settings.scansForHint() && complete.hasGrown();
            cannotGrow = false;
            return complete;
        });
    }

    /** Runs the action, unless the key's row may have been written around a call that began at that time. */
    public void unlessWrittenAround(long hash, long callStart, Runnable action) {
        locked(() -> {
            if (callStart >= swappedAt && !recent.mayHaveAdded(hash, callStart - settings.overlap())) {
                action.run();
            }
            return true;
        });
    }

    /** Keeps a little more than the overlap, which {@link #unlessWrittenAround} needs for calls that take a while. */
    public void dropOldKeys() {
        // The timer's thread must not wait, and its next visit will do as well.
        if (lock.tryLock()) {
            try {
                recent.dropBefore(scheduler.now() - settings.overlap() - settings.overlap() / 4);
            } finally {
                lock.unlock();
            }
        }
    }

    private <T> T locked(Supplier<T> action) {
        lock.lock();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }
}
