package dev.bloomguard.filter.internal;

import java.util.Arrays;

/**
 * A Bloom filter over key hashes that grows within its error rate. Each layer holds twice the keys of the one before,
 * and layer i gets 1 / ((i + 1)(i + 2)) of the rate. These shares sum to one and shrink slowly, so late layers need few
 * extra bits. Reads take no lock. Writers take turns, which keeps each layer within its capacity.
 */
public final class Layers {

    private final long firstCapacity;
    private final double errorRate;
    private final Blocks first;

    /** The layers after the first, which most filters never need. */
    private volatile Blocks[] later = new Blocks[0];

    private long keys;

    public Layers(long firstCapacity, double errorRate) {
        this.firstCapacity = firstCapacity;
        this.errorRate = errorRate;
        this.first = new Blocks(layout(firstCapacity, errorRate, 0));
    }

    /** The layout of one layer, counted from 0. */
    public static Layout layout(long firstCapacity, double errorRate, int layer) {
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

    /** Adds a key and says whether it was new. */
    public synchronized boolean add(long hash) {
        if (mightContain(hash)) {
            return false;
        }
        layerWithRoom().add(hash);
        keys++;
        return true;
    }

    /** Adds keys without looking for them first, which is much faster. A repeated key takes room again. */
    public synchronized void addAllUnchecked(long[] hashes, int count) {
        for (int from = 0; from < count; ) {
            Blocks layer = layerWithRoom();
            int to = (int) Math.min(count, from + capacity() - keys);
            layer.addAllAlone(hashes, from, to);
            keys += to - from;
            from = to;
        }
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
        return first.layout().bytes()
                + Arrays.stream(later)
                        .mapToLong(layer -> layer.layout().bytes())
                        .sum();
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
