package dev.bloomguard;

import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.key.KeyFormat;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The filter that a scan builds. Up to a million hashes are held back until their number is known, so that the filter
 * is sized exactly. Beyond that they go in by the batch, which overlaps their cache misses.
 */
final class NextFilter {

    private static final int HELD_BACK = 1 << 20;
    private static final int BATCH = 1 << 12;

    private final Settings settings;
    private long[] batch = new long[BATCH];
    private int size;
    private @Nullable Layers filter;
    private boolean storedKeyIsUnknown;
    private boolean addedKeyIsUnknown;

    NextFilter(Settings settings, long estimatedKeys) {
        this.settings = settings;
        if (estimatedKeys > HELD_BACK) {
            filter = layersFor(estimatedKeys);
        }
    }

    /** Leaves room for a quarter more keys, within three bytes a key at the default rate. */
    static long capacityFor(long expectedKeys, long foundKeys) {
        return (long) (1.25 * Math.max(expectedKeys, foundKeys) + 1024);
    }

    /** Takes a key from the source. */
    synchronized void addStored(long hash) {
        storedKeyIsUnknown |= hash == KeyFormat.CANNOT_TELL;
        append(hash);
    }

    /** Takes a key that the guard was told of. A failure here, being the writer's, must not go unnoticed. */
    synchronized void addWritten(long hash) {
        try {
            append(hash);
            addedKeyIsUnknown |= hash == KeyFormat.CANNOT_TELL;
        } catch (IllegalArgumentException | OutOfMemoryError noRoom) {
            addedKeyIsUnknown = true;
        }
    }

    synchronized boolean storedKeyIsUnknown() {
        return storedKeyIsUnknown;
    }

    synchronized boolean addedKeyIsUnknown() {
        return addedKeyIsUnknown;
    }

    /** The filter, with every key taken so far. */
    synchronized Layers flush() {
        return flush(size);
    }

    private void append(long hash) {
        if (size == batch.length) {
            if (filter == null && size < HELD_BACK) {
                batch = Arrays.copyOf(batch, 4 * size);
            } else {
                flush(3L * size);
            }
        }
        batch[size++] = hash;
    }

    private Layers flush(long estimatedKeys) {
        if (filter == null) {
            filter = layersFor(estimatedKeys);
        }
        filter.addAllUnchecked(batch, size);
        size = 0;
        if (batch.length > BATCH) {
            batch = new long[BATCH];
        }
        return filter;
    }

    private Layers layersFor(long keys) {
        return new Layers(capacityFor(settings.expectedKeys(), keys), settings.errorRate());
    }
}
