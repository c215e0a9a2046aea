package dev.bloomguard.filter;

import dev.bloomguard.filter.internal.Blocks;
import dev.bloomguard.filter.internal.Layout;
import dev.bloomguard.filter.internal.Slices;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * See {@link BloomFilter#expiring}, and {@link Slices} for the idea. There is no timer: a check skips the slices that are
 * too old, and the first add in a new slice drops them. Checks take no lock. Writers take turns on this object's monitor,
 * so that only one hears "new" even when a slice ends between two adds of one key.
 */
final class ExpiringFilter extends HashingFilter {

    /** A batch gives up the lock and reads the clock again after this many keys. */
    private static final int KEYS_PER_TURN = 1_024;

    private final long keysPerWindow;
    private final Layout layout;
    private final long seed = ThreadLocalRandom.current().nextLong();
    private final LongSupplier nanoTime;
    private final long start;
    private final long sliceNanos;

    /** The newest comes first. */
    private volatile Slice[] slices;

    ExpiringFilter(long keysPerWindow, double errorRate, Duration window, LongSupplier nanoTime) {
        this.keysPerWindow = keysPerWindow;
        this.layout = Layout.of(keysPerWindow, Slices.errorRateOfEach(errorRate));
        layout.checkFitsHeap();
        Layout.checkFitsHeap(Slices.LIVE * layout.bytes());
        this.nanoTime = nanoTime;
        this.start = nanoTime.getAsLong();
        this.sliceNanos = Slices.length(window.toNanos());
        this.slices = new Slice[] {new Slice(0, new Blocks(layout, seed))};
    }

    @Override
    public FilterInfo info() {
        List<Blocks> live = liveAt(now()).map(Slice::bits).toList();
        LongBuffer[] words = live.stream().map(Blocks::words).toArray(LongBuffer[]::new);
        long bitsInAny = 0;
        for (int i = 0; i < layout.bytes() / Long.BYTES; i++) {
            long merged = 0;
            for (LongBuffer slice : words) {
                merged |= slice.get(i);
            }
            bitsInAny += Long.bitCount(merged);
        }
        long keys = layout.estimateKeys(bitsInAny);
        double rate = live.stream()
                .mapToDouble(slice -> layout.errorRate(layout.estimateKeys(slice.bitsSet())))
                .sum();
        // Both overstate the rate: the sum when the slices share their keys, and the merged bits when they do not.
        return new FilterInfo(
                keysPerWindow, keys, slices.length * layout.bytes(), Math.min(rate, layout.errorRate(keys)));
    }

    @Override
    boolean checkHash(long hash) {
        long now = now();
        for (Slice slice : slices) {
            if (slice.isLiveAt(now) && slice.bits().mightContain(hash)) {
                return true;
            }
        }
        return false;
    }

    @Override
    boolean[] checkHashes(long[] hashes) {
        boolean[] found = new boolean[hashes.length];
        liveAt(now()).forEach(slice -> slice.bits().mark(hashes, found));
        return found;
    }

    @Override
    synchronized boolean addHash(long hash) {
        Slice[] live = advance();
        boolean isNew = live[0].bits().add(hash);
        for (int i = 1; i < live.length && isNew; i++) {
            isNew = !live[i].bits().mightContain(hash);
        }
        return isNew;
    }

    @Override
    boolean[] addHashes(long[] hashes) {
        boolean[] areNew = new boolean[hashes.length];
        for (int from = 0, count; from < hashes.length; from += count) {
            count = Math.min(KEYS_PER_TURN, hashes.length - from);
            System.arraycopy(addInOneTurn(Arrays.copyOfRange(hashes, from, from + count)), 0, areNew, from, count);
        }
        return areNew;
    }

    private synchronized boolean[] addInOneTurn(long[] hashes) {
        Slice[] live = advance();
        boolean[] areNew = live[0].bits().addAll(hashes);
        boolean[] inOlder = new boolean[hashes.length];
        for (int i = 1; i < live.length; i++) {
            live[i].bits().mark(hashes, inOlder);
        }
        for (int i = 0; i < areNew.length; i++) {
            areNew[i] &= !inOlder[i];
        }
        return areNew;
    }

    /** Returns the live slices, of which the first is the current one. The caller holds the monitor. */
    private Slice[] advance() {
        long now = now();
        if (slices.length == 0 || slices[0].number() < now) {
            // The old slices go first, so that the new one can have their memory.
            slices = liveAt(now).toArray(Slice[]::new);
            Slice current = new Slice(now, new Blocks(layout, seed));
            slices = Stream.concat(Stream.of(current), Arrays.stream(slices)).toArray(Slice[]::new);
        }
        return slices;
    }

    private Stream<Slice> liveAt(long now) {
        return Arrays.stream(slices).filter(slice -> slice.isLiveAt(now));
    }

    /** The number of the current slice. */
    private long now() {
        return (nanoTime.getAsLong() - start) / sliceNanos;
    }

    private record Slice(long number, Blocks bits) {

        boolean isLiveAt(long now) {
            return now - number < Slices.LIVE;
        }
    }
}
