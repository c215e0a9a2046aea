package dev.bloomguard.filter;

import dev.bloomguard.filter.internal.Layers;
import java.io.IOException;
import java.io.OutputStream;

/** See {@link BloomFilter#scalable}. */
final class ScalableFilter extends HashingFilter implements LocalBloomFilter {

    private final Layers layers;

    ScalableFilter(long initialCapacity, double errorRate) {
        this(new Layers(initialCapacity, errorRate));
    }

    ScalableFilter(Layers layers) {
        this.layers = layers;
    }

    @Override
    boolean addHash(long hash) {
        return layers.add(hash);
    }

    @Override
    boolean checkHash(long hash) {
        return layers.mightContain(hash);
    }

    @Override
    boolean[] addHashes(long[] hashes) {
        return layers.addAll(hashes);
    }

    @Override
    boolean[] checkHashes(long[] hashes) {
        return layers.mightContainAll(hashes);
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
