package dev.bloomguard;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.State.Doubt;
import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.internal.MissMemory;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a guard knows: the serving filter, the one being built, the recent keys and the remembered misses. One lock
 * orders every added key before or after a swap, so no key falls between two filters. Checks read {@link #state()}
 * without it.
 */
final class KnownKeys {

    private static final String UNKNOWN_ADDED = "a key was added that the key format cannot interpret, or that could"
            + " not be had; a rebuild follows after the overlap";
    private static final String UNKNOWN_STORED =
            "the source holds a key that the key format cannot interpret; choose a format that fits every key";

    private final Settings settings;
    private final Scheduler scheduler;
    private final RebuildTimer timer;
    private final RecentKeys recent = new RecentKeys();
    private final List<MissMemory> memories = new ArrayList<>();
    private volatile State state;
    private @Nullable NextFilter next;
    private long swappedAt;
    private boolean outdatedSinceScanBegan;

    KnownKeys(Settings settings, GuardMode mode, Scheduler scheduler, RebuildTimer timer) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.timer = timer;
        this.state = State.initial(mode);
    }

    State state() {
        return state;
    }

    synchronized void update(UnaryOperator<State> change) {
        state = change.apply(state);
    }

    /** Sets a doubt, or with null clears it. Says whether that is news, so that the caller can log it once. */
    synchronized boolean doubt(Doubt doubt, @Nullable String reason) {
        boolean news = state.has(doubt) != (reason != null);
        state = state.with(doubt, reason);
        return news;
    }

    /** Learns keys whose rows may not be committed yet. */
    synchronized void add(long... hashes) {
        long now = scheduler.now();
        for (long hash : hashes) {
            addCommitted(hash);
            recent.add(hash, now);
        }
    }

    /** Learns a key whose row any later scan will see. */
    synchronized void addCommitted(long hash) {
        if (next != null) {
            next.addWritten(hash);
        }
        if (hash == CANNOT_TELL) {
            missKey(UNKNOWN_ADDED);
        } else if (!state.has(Doubt.NO_FILTER)) {
            addToFilter(hash);
        }
        forgetMisses(hash);
    }

    private void addToFilter(long hash) {
        try {
            Layers filter = state.filter();
            // A rebuild just ahead of growth saves the extra layer; one after it folds the layers.
            if (filter.add(hash) && (filter.hasGrown() || filter.keys() > 0.95 * filter.capacity())) {
                timer.request(settings.overlap());
            }
        } catch (IllegalArgumentException noRoom) {
            missKey("the filter cannot grow. " + noRoom.getMessage());
        }
    }

    private void missKey(String reason) {
        if (!state.has(Doubt.MISSED_KEY)) {
            doubt(Doubt.MISSED_KEY, reason);
            Guard.log(Level.WARNING, settings, "passes every key: " + reason, null);
            timer.request(settings.overlap() + 1);
        }
    }

    /** Stops rejections until a scan that begins after this call is complete. */
    synchronized void outdate() {
        outdatedSinceScanBegan = true;
        doubt(Doubt.OUTDATED, "a rebuild was asked for everywhere, and is not complete yet");
    }

    /** Whether a scan could begin now. After a burst too large for the buffer, the overlap has to pass first. */
    synchronized boolean canBeginScan() {
        return recent.covers(scheduler.now() - settings.overlap());
    }

    /** From now on, the new filter gets every added key too. */
    synchronized void beginScan(NextFilter filter) {
        // A row added just before the scan may commit after the scan's snapshot.
        long since = scheduler.now() - settings.overlap();
        recent.forEachSince(since, filter::addWritten);
        if (!recent.covers(since)) {
            filter.addWritten(CANNOT_TELL);
        }
        next = filter;
        outdatedSinceScanBegan = false;
    }

    synchronized void endScan() {
        next = null;
    }

    synchronized void swap(NextFilter filter, long generation) {
        Layers complete = filter.flush();
        String missed =
                filter.storedKeyIsUnknown() ? UNKNOWN_STORED : filter.writtenKeyIsUnknown() ? UNKNOWN_ADDED : null;
        if (filter.storedKeyIsUnknown()) {
            Guard.log(Level.WARNING, settings, "passes every key: " + UNKNOWN_STORED, null);
        } else if (filter.writtenKeyIsUnknown()) {
            timer.request(settings.overlap() + 1);
        }
        memories.forEach(MissMemory::forgetAll);
        swappedAt = scheduler.now();
        state = state.with(complete, generation).with(Doubt.MISSED_KEY, missed);
        if (!outdatedSinceScanBegan) {
            doubt(Doubt.OUTDATED, null);
        }
        next = null;
    }

    /** Keeps a little more than the overlap, which {@link #remember} needs for calls that take a while. */
    synchronized void dropOldKeys() {
        recent.dropBefore(scheduler.now() - settings.overlap() - settings.overlap() / 4);
    }

    synchronized void register(MissMemory memory) {
        memories.add(memory);
    }

    synchronized void forgetMisses(long hash) {
        for (MissMemory memory : memories) {
            memory.forget(hash);
        }
    }

    synchronized void remember(long hash, long callStart, Runnable store) {
        if (state.trusted() && callStart >= swappedAt && !recent.mayHaveAdded(hash, callStart - settings.overlap())) {
            store.run();
        }
    }
}
