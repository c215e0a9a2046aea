package dev.bloomguard.internal.rebuild;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.filter.internal.Blocks;
import dev.bloomguard.filter.internal.FilterTooLargeException;
import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.filter.internal.Layout;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.rebuild.handover.ScanResult;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * The filter that a scan builds. It takes <em>stored</em> keys from the source, and <em>written</em> keys from the
 * application.
 *
 * <p>Stored keys go in by the batch, on a second thread while the scan waits for more rows. If the source's size is
 * unknown or small, up to a million are held back first, so that the filter can be sized exactly. Written keys go in last
 * if they can, because the scan finds most of them too, and they would take room twice.
 *
 * <p>The two kinds have a lock each, so that a writer never waits for the scan.
 */
public final class NextFilter {

    private static final int HELD_BACK = 1 << 20;

    /** Until the filter of another instance arrives, written keys have nowhere else to go. */
    private static final int HELD_BACK_FOR_TAKE_OVER = 8 * HELD_BACK;

    private static final int BATCH = 1 << 16;
    private static final long GUESSED_KEYS = 3L * HELD_BACK;

    private final Settings settings;
    private final Scheduler scheduler;
    private volatile @Nullable Layers filter;
    private volatile boolean scansItself;

    private final Object storedLock = new Object();
    private HashList stored = new HashList();
    private @Nullable FutureTask<?> lastBatch;
    private boolean storedKeyIsUnknown;

    private final Object writtenLock = new Object();
    private HashList written = new HashList();
    private volatile boolean writtenKeyIsMissing;

    /** For a scan by this instance. */
    NextFilter(Settings settings, Scheduler scheduler, long estimatedKeys) {
        this(settings, scheduler);
        sizeFor(estimatedKeys);
    }

    /** For when it is open yet whether this instance scans or another does. */
    NextFilter(Settings settings, Scheduler scheduler) {
        this.settings = settings;
        this.scheduler = scheduler;
    }

    /** Says that this instance scans the source itself. */
    void sizeFor(long estimatedKeys) {
        if (estimatedKeys > BATCH) {
            filterFor(estimatedKeys);
        }
        scansItself = true;
    }

    /** Takes the stored keys from the scan of another instance. */
    void takeOver(ScanResult result) {
        synchronized (storedLock) {
            filter = result.filter();
            storedKeyIsUnknown = result.storedKeyIsUnknown();
        }
    }

    /** Takes the first {@code count} hashes. */
    void addStored(long[] hashes, int count) {
        synchronized (storedLock) {
            for (int i = 0; i < count; i++) {
                storedKeyIsUnknown |= hashes[i] == CANNOT_TELL;
                if (stored.size() >= (filter == null ? HELD_BACK : BATCH)) {
                    startBatch(filterFor(GUESSED_KEYS));
                }
                stored.add(hashes[i]);
            }
        }
    }

    /** Never fails the writer. Once a key is missing the filter will not be trusted, so later keys need no room. */
    void addWritten(long hash) {
        if (hash == CANNOT_TELL || writtenKeyIsMissing) {
            writtenKeyIsMissing = true;
            return;
        }
        try {
            synchronized (writtenLock) {
                if (written.size() < (scansItself ? HELD_BACK : HELD_BACK_FOR_TAKE_OVER)) {
                    written.add(hash);
                } else if (scansItself) {
                    filterFor(GUESSED_KEYS).add(hash);
                } else {
                    writtenKeyIsMissing = true;
                }
            }
        } catch (FilterTooLargeException | OutOfMemoryError noRoom) {
            writtenKeyIsMissing = true;
        }
    }

    void addWritten(List<long[]> chunks) {
        chunks.forEach(chunk -> Arrays.stream(chunk).forEach(this::addWritten));
    }

    boolean storedKeyIsUnknown() {
        synchronized (storedLock) {
            return storedKeyIsUnknown;
        }
    }

    boolean writtenKeyIsMissing() {
        return writtenKeyIsMissing;
    }

    /** The filter, with every key taken so far. */
    Layers flush() {
        HashList heldWritten;
        synchronized (writtenLock) {
            heldWritten = written;
            written = new HashList();
        }
        Layers target;
        synchronized (storedLock) {
            target = filterFor(Math.max(stored.size(), heldWritten.size()));
            finishLastBatch();
            fill(target, stored);
            stored = new HashList();
        }
        heldWritten.chunksFrom(0).forEach(target::addAll);
        return target;
    }

    private void startBatch(Layers target) {
        HashList batch = stored;
        finishLastBatch();
        lastBatch = new FutureTask<>(() -> fill(target, batch), true);
        scheduler.run(Lane.FILL, lastBatch);
        stored = new HashList();
    }

    private void finishLastBatch() {
        if (lastBatch == null) {
            return;
        }
        // This does the work if no other thread has begun it, and otherwise returns at once.
        lastBatch.run();
        try {
            lastBatch.get();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new CancellationException("The scan was interrupted.");
        } catch (ExecutionException failed) {
            throw new CompletionException(failed.getCause());
        }
    }

    private static void fill(Layers target, HashList hashes) {
        hashes.chunksFrom(0).forEach(chunk -> target.addAllUnchecked(chunk, chunk.length));
    }

    private synchronized Layers filterFor(long estimatedKeys) {
        Layers target = filter;
        if (target == null) {
            target = FilterSize.newFilter(Math.max(settings.expectedKeys(), estimatedKeys), settings.errorRate());
            filter = target;
        }
        return target;
    }

    /** How large a guard's filter is made, and how it shares the error rate with the layers that it may have to grow. */
    public static final class FilterSize {

        private static final double ROOM_TO_GROW = 1.14;
        private static final long SPARE_KEYS = 1_024;
        private static final double NEARLY_FULL = 0.97;

        /** Below this many keys memory is no concern, growth is likely, and chance moves the real error rate most. */
        private static final long SMALL = 100_000;

        private FilterSize() {}

        public static Layout layoutFor(long keys, double errorRate) {
            long capacity = capacityFor(keys);
            return Layout.of(capacity, errorRate * firstLayersShare(capacity)).withSections();
        }

        static Layers newFilter(long keys, double errorRate) {
            long capacity = capacityFor(keys);
            // Later layers share half of the rate that Layers is given.
            double rest = 2 * errorRate * (1 - firstLayersShare(capacity));
            return new Layers(capacity, rest, 0, List.of(new Blocks(layoutFor(keys, errorRate))));
        }

        /** A rebuild just ahead of growth saves the extra layer, and one after it folds the layers. */
        static boolean isNearlyFull(Layers filter) {
            return filter.keys() > NEARLY_FULL * filter.firstCapacity();
        }

        /** Whether a fresh filter is far from the size that its keys call for, because their number was not known. */
        static boolean fitsBadly(Layers filter, long expectedKeys) {
            long needed = capacityFor(Math.max(expectedKeys, filter.keys()));
            return filter.hasGrown() || filter.capacity() > needed + needed / 8;
        }

        private static long capacityFor(long keys) {
            return (long) (ROOM_TO_GROW * keys + SPARE_KEYS);
        }

        private static double firstLayersShare(long capacity) {
            return capacity < SMALL ? 0.5 : 0.85;
        }
    }
}
