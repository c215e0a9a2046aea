package dev.bloomguard.filter.internal;

import java.lang.invoke.VarHandle;
import java.nio.LongBuffer;
import java.util.concurrent.ThreadLocalRandom;

/*
 * A key sets one bit in each of the four words of a few 32-byte blocks. A check leaves at the first block that misses,
 * so about nine in ten absent keys cost one cache line and one branch. Putting all of a key's bits in one block would
 * save the other lines, but blocks fill unevenly, and at low error rates that costs a quarter more memory; spreading
 * them over several small blocks costs about 3%. See Putze, Sanders and Singler, "Cache-, Hash- and Space-Efficient
 * Bloom Filters" (2007), on blocked filters with several blocks.
 *
 * A guard's filter gives each probe a section of its own. Most absent keys then touch only the first section, a third of
 * the filter, which has a better chance to stay in the cache beside the application's own data.
 *
 * Bits are only ever set, so a check needs no lock: whatever it sees of a write in progress, it sees every key whose add
 * has returned. Writers take turns, because one lock costs less than a dozen atomic writes and says exactly who added a
 * key first. They fetch their cache lines before they take it, so that they wait for memory side by side.
 *
 * Each probe is one 64-bit number: its high bits choose the block and its low 24 bits the four bits. Saved filters
 * depend on this arithmetic, so it is a stored format.
 */
/** A Bloom filter of fixed size, over key hashes. */
public final class Blocks {

    /** The keys of a batch that are in progress at once: few enough that their blocks stay in the nearest cache. */
    static final int STRIDE = 256;

    /** With the array's 16-byte header, two spare words keep a large filter's blocks within one cache line. */
    private static final int PADDING = 2;

    private final Layout layout;
    private final long seed;
    private final long[] words;
    private final long twiceBlocksOfAProbe;
    private final int sectionWords;
    private final int probes;

    /** An empty filter with a seed of its own, so that no two filters have the same false positives. */
    public Blocks(Layout layout) {
        this(layout, ThreadLocalRandom.current().nextLong());
    }

    public Blocks(Layout layout, long seed) {
        layout.checkFitsHeap();
        this.layout = layout;
        this.seed = seed;
        this.probes = layout.probes();
        this.twiceBlocksOfAProbe = 2 * layout.blocks() / (layout.inSections() ? probes : 1);
        this.sectionWords = layout.inSections() ? (int) (4 * layout.blocks() / probes) : 0;
        try {
            this.words = new long[(int) (4 * layout.blocks()) + PADDING];
        } catch (OutOfMemoryError noRoom) {
            throw new FilterTooLargeException(layout.bytes());
        }
    }

    /** The next in a sequence of numbers that are, for a filter's purposes, independent. */
    public static long next(long probe) {
        long product = probe * 0x9e3779b97f4a7c15L;
        return product ^ product >>> 32;
    }

    public Layout layout() {
        return layout;
    }

    public long seed() {
        return seed;
    }

    /** A live view of the words, for saving and loading. */
    public LongBuffer words() {
        return LongBuffer.wrap(words, PADDING, words.length - PADDING).slice();
    }

    public long bitsSet() {
        long bits = 0;
        for (long word : words) {
            bits += Long.bitCount(word);
        }
        return bits;
    }

    public boolean mightContain(long hash) {
        // Keeps the compiler from reusing the words that an earlier check has read.
        VarHandle.acquireFence();
        long probe = first(hash);
        if (hit(block(probe, 0), probe) == 0) {
            return false;
        }
        for (int i = 1; i < probes; i++) {
            probe = next(probe);
            if (hit(block(probe, i), probe) == 0) {
                return false;
            }
        }
        return true;
    }

    public boolean[] mightContainAll(long[] hashes) {
        boolean[] found = new boolean[hashes.length];
        mark(hashes, found);
        return found;
    }

    /**
     * Sets {@code found} for the keys that may be present. Each round makes one probe for every key still in question,
     * with no branch on what it reads, so that the cache misses overlap.
     */
    public void mark(long[] hashes, boolean[] found) {
        VarHandle.acquireFence();
        int stride = Math.min(STRIDE, hashes.length);
        int[] candidates = new int[stride];
        long[] pending = new long[stride];
        int[] blocks = new int[stride];
        for (int from = 0, size; from < hashes.length; from += size) {
            size = Math.min(stride, hashes.length - from);
            for (int i = 0; i < size; i++) {
                candidates[i] = from + i;
                pending[i] = first(hashes[from + i]);
            }
            int count = size;
            for (int round = 0; round < probes; round++) {
                for (int i = 0; i < count; i++) {
                    blocks[i] = block(pending[i], round);
                }
                count = keepHits(candidates, pending, blocks, count);
            }
            for (int i = 0; i < count; i++) {
                found[candidates[i]] = true;
            }
        }
    }

    private int keepHits(int[] candidates, long[] pending, int[] blocks, int count) {
        fetch(blocks, count);
        int kept = 0;
        for (int i = 0; i < count; i++) {
            long probe = pending[i];
            candidates[kept] = candidates[i];
            pending[kept] = next(probe);
            kept += hit(blocks[i], probe);
        }
        return kept;
    }

    /** Adds a key and says whether it was new. */
    public boolean add(long hash) {
        VarHandle.acquireFence();
        int present = 1;
        long probe = first(hash);
        for (int i = 0; i < probes; i++, probe = next(probe)) {
            present &= hit(block(probe, i), probe);
        }
        if (present == 1) {
            return false;
        }
        synchronized (this) {
            return addAlone(hash);
        }
    }

    /** Adds keys in order and says of each whether it was new. */
    public boolean[] addAll(long[] hashes) {
        boolean[] added = new boolean[hashes.length];
        addAll(hashes, 0, hashes.length, added);
        return added;
    }

    /** The loops run over many keys or probes at a time: a loop over one key's few probes costs as much as its work. */
    void addAll(long[] hashes, int start, int end, boolean[] added) {
        long[] pending = new long[probes * Math.min(STRIDE, end - start)];
        int[] blocks = new int[pending.length];
        for (int from = start, size; from < end; from += size) {
            size = Math.min(STRIDE, end - from);
            int count = size * probes;
            for (int i = 0; i < size; i++) {
                pending[i * probes] = first(hashes[from + i]);
                blocks[i * probes] = block(pending[i * probes], 0);
            }
            for (int round = 1; round < probes; round++) {
                for (int at = round; at < count; at += probes) {
                    pending[at] = next(pending[at - 1]);
                    blocks[at] = block(pending[at], round);
                }
            }
            fetch(blocks, count);
            synchronized (this) {
                for (int at = 0; at < count; at++) {
                    pending[at] = setBits(blocks[at], pending[at]);
                }
            }
            for (int round = 0; round < probes; round++) {
                for (int i = 0; i < size; i++) {
                    added[from + i] |= pending[i * probes + round] != 0;
                }
            }
        }
    }

    /** Like {@link #add}, for a caller that keeps other writers out. */
    boolean addAlone(long hash) {
        long missing = 0;
        long probe = first(hash);
        for (int i = 0; i < probes; i++, probe = next(probe)) {
            missing |= setBits(block(probe, i), probe);
        }
        return missing != 0;
    }

    /** Brings blocks into the cache. The loop is short, so the processor has many misses under way at once. */
    private void fetch(int[] blocks, int count) {
        long fetched = 0;
        for (int i = 0; i < count; i++) {
            fetched += words[blocks[i]];
        }
        // Java has no prefetch, and drops reads that decide nothing. This one all but never writes, and only to
        // padding.
        if (fetched == ~seed) {
            words[0] = 0;
        }
    }

    /** Sets the probe's four bits in the block at that index, and returns 0 if they were all set. */
    private long setBits(int at, long probe) {
        return set(at, probe) | set(at + 1, probe >>> 6) | set(at + 2, probe >>> 12) | set(at + 3, probe >>> 18);
    }

    /** Sets a bit of a word, and returns it if it was clear. */
    private long set(int index, long bitNumber) {
        long before = words[index];
        long after = before | 1L << bitNumber;
        words[index] = after;
        return before ^ after;
    }

    /** 1 if the probe's four bits are set in the block at that index, and otherwise 0. */
    private int hit(int at, long probe) {
        return (int) (words[at] >>> probe
                        & words[at + 1] >>> (probe >>> 6)
                        & words[at + 2] >>> (probe >>> 12)
                        & words[at + 3] >>> (probe >>> 18))
                & 1;
    }

    private long first(long hash) {
        return next(hash ^ seed);
    }

    /** The index of the first word of a probe's block. A key's probes are counted from round 0. */
    private int block(long probe, int round) {
        return PADDING + round * sectionWords + 4 * (int) Math.multiplyHigh(probe >>> 1, twiceBlocksOfAProbe);
    }
}
