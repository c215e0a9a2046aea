package dev.bloomguard.internal.engine;

import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.internal.runtime.Scheduler;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Reads the whole source into a new filter while the old one serves, and swaps them only if the scan was complete. */
final class Scanner {

    private final Settings settings;
    private final Scheduler scheduler;
    private final CurrentState state;
    private final KeyHasher hasher;
    private final LiveFilter filter;
    private final List<ScanWatcher> watchers;

    /** Only a sign of progress, so a count that several threads of a source spoil does no harm. */
    private final AtomicLong keysRead = new AtomicLong();

    Scanner(
            Settings settings,
            Scheduler scheduler,
            CurrentState state,
            KeyHasher hasher,
            LiveFilter filter,
            List<ScanWatcher> watchers) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.state = state;
        this.hasher = hasher;
        this.filter = filter;
        this.watchers = watchers;
    }

    long keysRead() {
        return keysRead.get();
    }

    boolean canBegin() {
        return filter.canBeginScan();
    }

    /** Returns the new filter, which serves by then. */
    Layers scan(long generation) throws Exception {
        NextFilter next = new NextFilter(settings, scheduler, estimateKeys());
        try {
            filter.beginScan(next);
            ScanWatcher.Watch[] watches =
                    watchers.stream().map(watcher -> watcher.beginScan(next)).toArray(ScanWatcher.Watch[]::new);
            settings.source().forEach(key -> take(key, next, watches));
            Layers complete = filter.swap(next, generation);
            Arrays.stream(watches).forEach(ScanWatcher.Watch::complete);
            return complete;
        } finally {
            filter.abandonScan();
        }
    }

    private long estimateKeys() throws Exception {
        State current = state.get();
        if (current.scanned()) {
            return current.filter().keys();
        }
        return settings.expectedKeys() > 1
                ? settings.expectedKeys()
                : settings.source().count().orElse(0);
    }

    private void take(@Nullable Object key, NextFilter next, ScanWatcher.Watch[] watches) {
        if (state.get().has(Doubt.CLOSED)) {
            throw new CancellationException("The guard is closed.");
        }
        keysRead.setOpaque(keysRead.getPlain() + 1);
        if (key != null) {
            long hash = hasher.hash(key);
            for (ScanWatcher.Watch watch : watches) {
                watch.see(hash);
            }
            next.addStored(hash);
        }
    }
}
