package dev.bloomguard.filter.internal;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A Bloom filter over key hashes that grows within its error rate. Each layer holds twice the keys of the one before,
 * and layer i gets 1 / ((i + 1)(i + 2)) of the rate. These shares sum to one and shrink slowly, so late layers need few
 * extra bits. Reads take no lock. Writers take turns on this object's monitor, which keeps each layer within its
 * capacity.
 */
public final class Layers {

    private final long firstCapacity;
    private final double errorRate;
    private final Blocks first;

    /** The layers after the first, which most filters never need. */
    private volatile Blocks[] later;

    private long keys;

    public Layers(long firstCapacity, double errorRate) {
        this(firstCapacity, errorRate, 0, List.of(new Blocks(layout(firstCapacity, errorRate, 0))));
    }

    /** A filter that goes on from saved layers. */
    public Layers(long firstCapacity, double errorRate, long keys, List<Blocks> layers) {
        this.firstCapacity = firstCapacity;
        this.errorRate = errorRate;
        this.keys = keys;
        this.first = layers.get(0);
        this.later = layers.subList(1, layers.size()).toArray(Blocks[]::new);
    }

    /** The layout of one layer, counted from 0. */
    private static Layout layout(long firstCapacity, double errorRate, int layer) {
        return Layout.of(firstCapacity << layer, errorRate / ((layer + 1) * (layer + 2)));
    }

    public boolean mightContain(long hash) {
        if (first.mightContain(hash)) {
            return true;
        }
        for (Blocks layer : later) {
            if (layer.mightContain(hash)) {
                return true;
            }
        }
        return false;
    }

    public boolean[] mightContainAll(long[] hashes) {
        boolean[] found = first.mightContainAll(hashes);
        for (Blocks layer : later) {
            layer.mark(hashes, found);
        }
        return found;
    }

    /** Adds a key and says whether it was new. */
    public synchronized boolean add(long hash) {
        if (mightContain(hash)) {
            return false;
        }
        layerWithRoom().addAlone(hash);
        keys++;
        return true;
    }

    /** Adds keys in order and says of each whether it was new. */
    public boolean[] addAll(long[] hashes) {
        boolean[] added = new boolean[hashes.length];
        for (int from = 0, to; from < hashes.length; from = to) {
            to = from + Math.min(Blocks.STRIDE, hashes.length - from);
            // The batch check overlaps the cache misses, so that each add finds its first blocks at hand.
            boolean[] found = mightContainAll(Arrays.copyOfRange(hashes, from, to));
            synchronized (this) {
                for (int i = from; i < to; i++) {
                    added[i] = !found[i - from] && add(hashes[i]);
                }
            }
        }
        return added;
    }

    /** Adds keys without looking for them first, which is much faster. A repeated key takes room again. */
    public synchronized void addAllUnchecked(long[] hashes, int count) {
        boolean[] added = new boolean[count];
        for (int from = 0; from < count; ) {
            Blocks layer = layerWithRoom();
            int to = (int) Math.min(count, from + capacity() - keys);
            layer.addAll(hashes, from, to, added);
            keys += to - from;
            from = to;
        }
    }

    public long firstCapacity() {
        return firstCapacity;
    }

    public double errorRate() {
        return errorRate;
    }

    public List<Blocks> all() {
        return IntStream.rangeClosed(0, later.length).mapToObj(this::layer).toList();
    }

    public synchronized long keys() {
        return keys;
    }

    /** The number of keys at which the filter grows next. */
    public long capacity() {
        return (firstCapacity << (later.length + 1)) - firstCapacity;
    }

    public boolean hasGrown() {
        return later.length > 0;
    }

    public long bytes() {
        return all().stream().mapToLong(layer -> layer.layout().bytes()).sum();
    }

    /** The share of absent keys that pass now. */
    public synchronized double currentErrorRate() {
        double rate = 0;
        long left = keys;
        for (int i = 0; i <= later.length; i++) {
            long held = Math.min(left, firstCapacity << i);
            rate += layer(i).layout().errorRate(held);
            left -= held;
        }
        return rate;
    }

    private Blocks layerWithRoom() {
        if (keys == capacity()) {
            Blocks[] grown = Arrays.copyOf(later, later.length + 1);
            grown[later.length] = new Blocks(layout(firstCapacity, errorRate, grown.length));
            later = grown;
        }
        return layer(later.length);
    }

    private Blocks layer(int number) {
        return number == 0 ? first : later[number - 1];
    }
}
