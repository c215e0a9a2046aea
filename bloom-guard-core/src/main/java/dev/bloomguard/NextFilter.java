package dev.bloomguard;

import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.key.KeyFormat;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The filter that a scan builds. Stored keys go in by the batch, on a second thread while the scan waits for its rows.
 * With no estimate, or a small one, up to a million are held back first, so that the filter is sized exactly. Written
 * keys go in last, because the scan finds most of them too and they would take room twice.
 */
final class NextFilter {

    private static final int HELD_BACK = 1 << 20;
    private static final int BATCH = 1 << 16;

    private final Settings settings;
    private HashList stored = new HashList();
    private final HashList written = new HashList();
    private @Nullable Layers filter;
    private CompletableFuture<Void> lastBatch = CompletableFuture.completedFuture(null);
    private boolean storedKeyIsUnknown;
    private boolean writtenKeyIsUnknown;

    NextFilter(Settings settings, long estimatedKeys) {
        this.settings = settings;
        if (estimatedKeys > BATCH) {
            filterFor(estimatedKeys);
        }
    }

    /** Leaves room for a quarter more keys, within three bytes a key at the default rate. */
    static long capacityFor(long expectedKeys, long foundKeys) {
        return (long) (1.25 * Math.max(expectedKeys, foundKeys) + 1024);
    }

    /** Takes a key from the source. */
    synchronized void addStored(long hash) {
        storedKeyIsUnknown |= hash == KeyFormat.CANNOT_TELL;
        if (stored.size() >= (filter == null ? HELD_BACK : BATCH)) {
            handOverStored(filterFor(3L * HELD_BACK));
        }
        stored.add(hash);
    }

    /** Takes a key that the guard was told of. It never fails the writer. */
    synchronized void addWritten(long hash) {
        writtenKeyIsUnknown |= hash == KeyFormat.CANNOT_TELL;
        try {
            if (written.size() == HELD_BACK) {
                flushWritten(filterFor(3L * HELD_BACK));
            }
            written.add(hash);
        } catch (IllegalArgumentException | OutOfMemoryError noRoom) {
            writtenKeyIsUnknown = true;
        }
    }

    synchronized boolean storedKeyIsUnknown() {
        return storedKeyIsUnknown;
    }

    synchronized boolean writtenKeyIsUnknown() {
        return writtenKeyIsUnknown;
    }

    /** The filter, with every key taken so far. */
    synchronized Layers flush() {
        Layers target = filterFor(Math.max(stored.size(), written.size()));
        lastBatch.join();
        target.addAllUnchecked(stored.array(), stored.size());
        stored.clear();
        flushWritten(target);
        return target;
    }

    private void handOverStored(Layers target) {
        HashList batch = stored;
        lastBatch.join();
        lastBatch = CompletableFuture.runAsync(
                () -> target.addAllUnchecked(batch.array(), batch.size()), NextFilter::runAside);
        stored = new HashList();
    }

    private static void runAside(Runnable batch) {
        Thread thread = new Thread(batch, "bloom-guard-batch");
        thread.setDaemon(true);
        thread.start();
    }

    private void flushWritten(Layers target) {
        for (int i = 0; i < written.size(); i++) {
            target.add(written.array()[i]);
        }
        written.clear();
    }

    private Layers filterFor(long estimatedKeys) {
        if (filter == null) {
            filter = new Layers(capacityFor(settings.expectedKeys(), estimatedKeys), settings.errorRate());
        }
        return filter;
    }
}
