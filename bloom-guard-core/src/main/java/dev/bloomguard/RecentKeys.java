package dev.bloomguard;

import java.util.function.LongConsumer;

/** The hashes of the keys added lately, with their times, in a bounded ring. Not thread-safe. */
final class RecentKeys {

    static final int MAX_KEYS = 1 << 21;
    private static final int MIN_KEYS = 16;

    private long[] hashes = new long[MIN_KEYS];
    private long[] times = new long[MIN_KEYS];
    private int head;
    private int size;
    private long lastDropped = Long.MIN_VALUE;

    void add(long hash, long now) {
        if (size == MAX_KEYS) {
            dropOldest();
        } else if (size == hashes.length) {
            resize(2 * size);
        }
        hashes[slot(size)] = hash;
        times[slot(size)] = now;
        size++;
    }

    /** Whether every key added since that time is still here. */
    boolean covers(long since) {
        return lastDropped < since;
    }

    void forEachSince(long since, LongConsumer action) {
        for (int i = size - 1; i >= 0 && times[slot(i)] >= since; i--) {
            action.accept(hashes[slot(i)]);
        }
    }

    boolean mayHaveAdded(long hash, long since) {
        for (int i = size - 1; i >= 0 && times[slot(i)] >= since; i--) {
            if (hashes[slot(i)] == hash) {
                return true;
            }
        }
        return !covers(since);
    }

    void dropBefore(long time) {
        while (size > 0 && times[head] < time) {
            dropOldest();
        }
        if (size < hashes.length / 8) {
            resize(Math.max(MIN_KEYS, 4 * Integer.highestOneBit(size)));
        }
    }

    private void dropOldest() {
        lastDropped = times[head];
        head = slot(1);
        size--;
    }

    private int slot(int index) {
        return (head + index) & (hashes.length - 1);
    }

    private void resize(int capacity) {
        long[] newHashes = new long[capacity];
        long[] newTimes = new long[capacity];
        for (int i = 0; i < size; i++) {
            newHashes[i] = hashes[slot(i)];
            newTimes[i] = times[slot(i)];
        }
        hashes = newHashes;
        times = newTimes;
        head = 0;
    }
}
