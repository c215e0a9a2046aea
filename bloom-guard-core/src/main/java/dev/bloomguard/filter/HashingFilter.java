package dev.bloomguard.filter;

import dev.bloomguard.filter.internal.KeyHashes;
import java.util.Collection;

/** What all in-memory filters share: each form of a key is hashed, without a box, and the filter sees only hashes. */
abstract class HashingFilter implements BloomFilter {

    abstract boolean addHash(long hash);

    abstract boolean checkHash(long hash);

    abstract boolean[] addHashes(long[] hashes);

    abstract boolean[] checkHashes(long[] hashes);

    @Override
    public boolean add(Object key) {
        return addHash(KeyHashes.of(key));
    }

    @Override
    public boolean add(long key) {
        return addHash(KeyHashes.ofLong(key));
    }

    @Override
    public boolean mightContain(Object key) {
        return checkHash(KeyHashes.of(key));
    }

    @Override
    public boolean mightContain(long key) {
        return checkHash(KeyHashes.ofLong(key));
    }

    @Override
    public boolean[] addAll(Collection<?> keys) {
        return addHashes(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] addAll(long[] keys) {
        return addHashes(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] mightContainAll(Collection<?> keys) {
        return checkHashes(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] mightContainAll(long[] keys) {
        return checkHashes(KeyHashes.ofAll(keys));
    }
}
