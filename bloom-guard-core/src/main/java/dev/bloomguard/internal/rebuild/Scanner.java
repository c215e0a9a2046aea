package dev.bloomguard.internal.rebuild;

import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.lookup.State.Doubt;
import dev.bloomguard.internal.rebuild.handover.ScanResult;
import dev.bloomguard.internal.source.ConfirmingSource;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Builds a new filter while the old one serves, and swaps them only after a complete scan. */
public final class Scanner {
    /** Takes part in every scan of a guard. */
    public interface Watcher {
        /** Called just before the source takes its snapshot. */
        Watch beginScan(NextFilter next);
    }

    /** One scan, as its watcher sees it. */
    public interface Watch {

        /** Whether it has to {@link #see} the keys, so that a filter from another instance would not do. */
        default boolean looksForRows() {
            return false;
        }

        /** Called for each stored key, from any thread, if it {@link #looksForRows}. */
        default void see(long hash) {}

        /** Called if the scan was complete, once its filter serves. */
        void complete();
    }

    private static final int GATHERED_KEYS = 1_024;

    private final Settings settings;
    private final CurrentState state;
    private final KeyHasher hasher;
    private final LiveFilter filter;
    private final List<Watcher> watchers;

    /** Only a sign of progress, so a count that several threads of a source spoil does no harm. */
    private final AtomicLong keysRead = new AtomicLong();

    // Guarded by this.
    private long outdatings;

    public Scanner(Settings settings, CurrentState state, KeyHasher hasher, LiveFilter filter, List<Watcher> watchers) {
        this.settings = settings;
        this.state = state;
        this.hasher = hasher;
        this.filter = filter;
        this.watchers = watchers;
    }

    /** Puts the filter in doubt until a scan that begins after this call is complete. */
    public synchronized void outdate() {
        outdatings++;
        state.raise(Doubt.OUTDATED, "a rebuild was asked for everywhere, and is not complete yet");
    }

    private synchronized long outdatings() {
        return outdatings;
    }

    private synchronized void endOutdatingIfAllAre(long answered) {
        if (outdatings == answered) {
            state.clear(Doubt.OUTDATED);
        }
    }

    long keysRead() {
        return keysRead.get();
    }

    boolean hasScanned() {
        return state.get().scanned();
    }

    boolean canBegin() {
        return filter.canBeginScan();
    }

    /** About how many keys the source has. It is counted only if nothing else tells, and the filter is more than a hint. */
    long estimateKeys() throws Exception {
        State current = state.get();
        if (current.scanned()) {
            return current.filter().keys();
        }
        if (settings.expectedKeys() > 1) {
            return settings.expectedKeys();
        }
        return settings.scansForHint() ? 0 : settings.source().count().orElse(0);
    }

    /** Begins to collect the keys that a snapshot may lack, if it is taken at any time from now on. */
    Preparation prepare(long generation, NextFilter next) {
        filter.beginScan(next);
        if (settings.keyLog() != null) {
            settings.keyLog().replay();
        }
        return new Preparation(
                generation,
                next,
                watchers.stream().map(watcher -> watcher.beginScan(next)).toArray(Watch[]::new));
    }

    /** Stops collecting keys for a filter that will not be completed. */
    void abandon() {
        filter.abandonScan();
    }

    /** A new filter that waits for the stored keys, from this instance's own scan or from another's. */
    final class Preparation {

        private final long generation;
        private final long answered = outdatings();
        private final NextFilter next;
        private final Watch[] watches;

        private Preparation(long generation, NextFilter next, Watch[] watches) {
            this.generation = generation;
            this.next = next;
            this.watches = watches;
        }

        long generation() {
            return generation;
        }

        /** Whether the guard looks for particular rows, which the filter of another instance would not show. */
        boolean mustSeeRows() {
            return watchesForRows().length > 0;
        }

        /** Reads the whole source, and returns when the new filter serves. */
        ScanResult scan(long estimatedKeys) throws Exception {
            next.sizeFor(estimatedKeys);
            Sink sink = new Sink(next, watchesForRows());
            if (settings.scansForHint()) {
                ((ConfirmingSource) settings.source()).forEachAsHint(sink);
            } else {
                settings.source().forEach(sink);
            }
            sink.flush();
            return new ScanResult(swap(), next.storedKeyIsUnknown());
        }

        /** Completes the filter with the result of a scan that began after this preparation. */
        Layers takeOver(ScanResult result) {
            next.takeOver(result);
            return swap();
        }

        private Watch[] watchesForRows() {
            return Arrays.stream(watches).filter(Watch::looksForRows).toArray(Watch[]::new);
        }

        private Layers swap() {
            Layers complete = filter.swap(next, generation);
            Arrays.stream(watches).forEach(Watch::complete);
            endOutdatingIfAllAre(answered);
            return complete;
        }
    }

    /**
     * Takes the keys of one scan. A lock for each key would cost more than its hash, so the scanning thread gathers its
     * keys first. A source may call from other threads too, and their keys go on one by one.
     */
    private final class Sink implements Consumer<Object> {

        private final NextFilter next;
        private final Watch[] watches;
        private final Thread scanningThread = Thread.currentThread();
        private final long[] gathered = new long[GATHERED_KEYS];
        private int count;

        Sink(NextFilter next, Watch[] watches) {
            this.next = next;
            this.watches = watches;
        }

        @Override
        public void accept(@Nullable Object key) {
            if (state.get().has(Doubt.CLOSED)) {
                throw new CancellationException("The guard is closed.");
            }
            keysRead.setOpaque(keysRead.getPlain() + 1);
            if (key == null) {
                return;
            }
            long hash = hasher.hashOfRow(key);
            for (Watch watch : watches) {
                watch.see(hash);
            }
            if (!Thread.currentThread().equals(scanningThread)) {
                next.addStored(new long[] {hash}, 1);
                return;
            }
            if (count == gathered.length) {
                flush();
            }
            gathered[count++] = hash;
        }

        void flush() {
            next.addStored(gathered, count);
            count = 0;
        }
    }
}
