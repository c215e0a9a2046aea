package dev.bloomguard;

import java.util.Arrays;

/** A growing list of key hashes. Not thread-safe. */
final class HashList {

    private long[] hashes = new long[4];
    private int size;

    void add(long hash) {
        if (size == hashes.length) {
            hashes = Arrays.copyOf(hashes, 2 * size);
        }
        hashes[size++] = hash;
    }

    int size() {
        return size;
    }

    /** The list's own array, which may be longer than the list. */
    long[] array() {
        return hashes;
    }

    long[] copyFrom(int index) {
        return Arrays.copyOfRange(hashes, index, size);
    }

    void clear() {
        size = 0;
    }
}
