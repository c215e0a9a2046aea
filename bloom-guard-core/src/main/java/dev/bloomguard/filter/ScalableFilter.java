package dev.bloomguard.filter;

import dev.bloomguard.filter.internal.KeyHashes;
import dev.bloomguard.filter.internal.Layers;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;

/** See {@link BloomFilter#scalable}. */
final class ScalableFilter implements LocalBloomFilter {

    private final Layers layers;

    ScalableFilter(long initialCapacity, double errorRate) {
        this(new Layers(initialCapacity, errorRate));
    }

    ScalableFilter(Layers layers) {
        this.layers = layers;
    }

    @Override
    public boolean add(Object key) {
        return layers.add(KeyHashes.of(key));
    }

    @Override
    public boolean add(long key) {
        return layers.add(KeyHashes.ofLong(key));
    }

    @Override
    public boolean mightContain(Object key) {
        return layers.mightContain(KeyHashes.of(key));
    }

    @Override
    public boolean mightContain(long key) {
        return layers.mightContain(KeyHashes.ofLong(key));
    }

    @Override
    public boolean[] addAll(Collection<?> keys) {
        return layers.addAll(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] addAll(long[] keys) {
        return layers.addAll(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] mightContainAll(Collection<?> keys) {
        return layers.mightContainAll(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] mightContainAll(long[] keys) {
        return layers.mightContainAll(KeyHashes.ofAll(keys));
    }

    @Override
    public FilterInfo info() {
        synchronized (layers) {
            return new FilterInfo(layers.capacity(), layers.keys(), layers.bytes(), layers.currentErrorRate());
        }
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        // Writers wait, or the saved layers would hold more keys than the saved count, and later overfill.
        synchronized (layers) {
            new SavedFilter(true, layers.firstCapacity(), layers.errorRate(), layers.keys(), layers.all()).write(out);
        }
    }
}
