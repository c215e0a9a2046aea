package dev.bloomguard.redis;

import java.util.stream.Stream;

/** A filter of fixed size, sharded over plain Redis strings. Not for users to implement. */
public interface BitmapBloomFilter extends SharedBloomFilter {

    /**
     * Adds many keys, by building shards in this process and merging them into Redis. It sends up to the whole filter,
     * so {@link #addAll} is quicker for a few keys. Others may use the filter meanwhile. It is fastest when the filter
     * fits in half of the free heap, and takes no more than that for shards.
     *
     * <p>If it throws, as for a key with no stable form, any of the keys may have been added. Loading again is harmless.
     */
    void load(Iterable<?> keys);

    /** The same as {@link #load(Iterable)}. The caller closes the stream. */
    void load(Stream<?> keys);
}
