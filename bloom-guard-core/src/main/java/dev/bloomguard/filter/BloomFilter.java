package dev.bloomguard.filter;

import dev.bloomguard.filter.internal.Layout;
import dev.bloomguard.filter.internal.Slices;
import dev.bloomguard.key.KeyFormat;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;

/**
 * A set that answers "certainly absent" or "maybe present", in a few bits per key. Safe for any number of threads. Not
 * for users to implement.
 *
 * <pre>{@code
 * BloomFilter seen = BloomFilter.fixed(10_000, 0.001);
 * if (seen.add(url)) {
 *     crawl(url);
 * }
 * }</pre>
 *
 * <p>Keys are those of {@link KeyFormat#exact()}, so {@code 42}, {@code 42L} and {@code "42"} are one key. Any other
 * object, or null, gets an {@link IllegalArgumentException}; in a batch, before any key is added.
 */
public interface BloomFilter {

    /**
     * Creates an in-memory filter that takes all its memory at once. Past its capacity it loses no key, but its error
     * rate rises.
     *
     * @param errorRate the largest share of absent keys that may pass, such as 0.001
     * @throws IllegalArgumentException if a number is out of range, or the filter does not fit the heap
     */
    static LocalBloomFilter fixed(long capacity, double errorRate) {
        Layout.check(capacity, errorRate);
        return new FixedFilter(capacity, errorRate);
    }

    /**
     * Creates an in-memory filter that grows as it fills, and stays within its error rate. Each doubling makes checks a
     * little slower. An add for which the heap has no room throws {@link IllegalArgumentException}, and loses no earlier key.
     *
     * @param errorRate the largest share of absent keys that may pass, such as 0.001
     * @throws IllegalArgumentException if a number is out of range, or the filter does not fit the heap
     */
    static LocalBloomFilter scalable(long initialCapacity, double errorRate) {
        Layout.check(initialCapacity, errorRate);
        return new ScalableFilter(initialCapacity, errorRate);
    }

    /**
     * Creates an in-memory filter that answers "seen lately". A key stays for at least the window after its last add,
     * and at most half as long again; then it is absent, and new again. The filter takes up to three times the memory of
     * a fixed one at half the error rate. With more keys it loses none early, but its error rate rises.
     *
     * @param keysPerWindow the most distinct keys that are added within any one window
     * @param errorRate the largest share of absent keys that may pass, such as 0.001
     * @param window from 1 ms to 100 years
     * @throws IllegalArgumentException if a number is out of range, or the filter does not fit the heap
     */
    static BloomFilter expiring(long keysPerWindow, double errorRate, Duration window) {
        Slices.check(keysPerWindow, errorRate, window);
        return new ExpiringFilter(keysPerWindow, errorRate, window, System::nanoTime);
    }

    /**
     * Reads what {@link LocalBloomFilter#writeTo} wrote, and no further. The stream stays open.
     *
     * @throws IOException if the bytes are truncated, damaged, or not a saved filter
     * @throws IllegalArgumentException if the filter does not fit the heap
     */
    static LocalBloomFilter readFrom(InputStream in) throws IOException {
        return SavedFilter.read(in);
    }

    /**
     * Adds a key and says whether it was new. True is certain; false is wrong for a share of new keys, up to the error
     * rate. Of several callers that add one key at once, at most one hears true.
     */
    boolean add(Object key);

    /** The same as {@link #add(Object)}, without the box. */
    default boolean add(long key) {
        return add((Object) key);
    }

    /** The same as {@link #add(Object)}: a character is text, not a number. */
    default boolean add(char key) {
        return add(String.valueOf(key));
    }

    /** Returns false only if the key was never added, or has aged out of an expiring filter. */
    boolean mightContain(Object key);

    /** The same as {@link #mightContain(Object)}, without the box. */
    default boolean mightContain(long key) {
        return mightContain((Object) key);
    }

    /** The same as {@link #mightContain(Object)}: a character is text, not a number. */
    default boolean mightContain(char key) {
        return mightContain(String.valueOf(key));
    }

    /** Answers as {@link #add(Object)} would for each key in turn, but faster. The batch as a whole is not atomic. */
    boolean[] addAll(Collection<?> keys);

    /** The same as {@link #addAll(Collection)}, without the boxes. */
    default boolean[] addAll(long[] keys) {
        return addAll(Arrays.stream(keys).boxed().toList());
    }

    /** Answers as {@link #mightContain(Object)} would for each key in turn, but faster. */
    boolean[] mightContainAll(Collection<?> keys);

    /** The same as {@link #mightContainAll(Collection)}, without the boxes. */
    default boolean[] mightContainAll(long[] keys) {
        return mightContainAll(Arrays.stream(keys).boxed().toList());
    }

    /** Tells how full the filter is. It may count every bit, so it is for monitoring and not for each request. */
    FilterInfo info();
}
