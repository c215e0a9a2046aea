package dev.bloomguard.filter;

import dev.bloomguard.filter.internal.Blocks;
import dev.bloomguard.filter.internal.KeyHashes;
import dev.bloomguard.filter.internal.Layout;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;
import java.util.List;

/** See {@link BloomFilter#fixed}. */
final class FixedFilter implements LocalBloomFilter {

    private final long capacity;
    private final double errorRate;
    private final Blocks blocks;

    FixedFilter(long capacity, double errorRate) {
        this(capacity, errorRate, new Blocks(Layout.of(capacity, errorRate)));
    }

    FixedFilter(long capacity, double errorRate, Blocks blocks) {
        this.capacity = capacity;
        this.errorRate = errorRate;
        this.blocks = blocks;
    }

    @Override
    public boolean add(Object key) {
        return blocks.add(KeyHashes.of(key));
    }

    @Override
    public boolean add(long key) {
        return blocks.add(KeyHashes.ofLong(key));
    }

    @Override
    public boolean mightContain(Object key) {
        return blocks.mightContain(KeyHashes.of(key));
    }

    @Override
    public boolean mightContain(long key) {
        return blocks.mightContain(KeyHashes.ofLong(key));
    }

    @Override
    public boolean[] addAll(Collection<?> keys) {
        return blocks.addAll(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] addAll(long[] keys) {
        return blocks.addAll(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] mightContainAll(Collection<?> keys) {
        return blocks.mightContainAll(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] mightContainAll(long[] keys) {
        return blocks.mightContainAll(KeyHashes.ofAll(keys));
    }

    @Override
    public FilterInfo info() {
        // Counting the keys that were "new" would miss most of those in an overfilled filter.
        Layout layout = blocks.layout();
        long keys = layout.estimateKeys(blocks.bitsSet());
        return new FilterInfo(capacity, keys, layout.bytes(), layout.errorRate(keys));
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        new SavedFilter(false, capacity, errorRate, 0, List.of(blocks)).write(out);
    }
}
