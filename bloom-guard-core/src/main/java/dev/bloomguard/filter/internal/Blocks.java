package dev.bloomguard.filter.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.ThreadLocalRandom;

/*
 * A key sets one bit in each of the four words of a few 32-byte blocks. A check leaves at the first block that misses,
 * so about nine in ten absent keys cost one cache line and one branch. Putting all of a key's bits in one block would
 * save the other lines, but blocks fill unevenly, and at low error rates that costs a quarter more memory; spreading
 * them over several small blocks costs about 3%. See Putze, Sanders and Singler, "Cache-, Hash- and Space-Efficient
 * Bloom Filters" (2007), on blocked filters with several blocks.
 *
 * Each probe is one 64-bit number: its high bits choose the block and its low 24 bits the four bits. Saved filters
 * depend on this arithmetic, so it is a stored format.
 */
/** A lock-free Bloom filter of fixed size, over key hashes. */
public final class Blocks {

    private static final VarHandle WORDS = MethodHandles.arrayElementVarHandle(long[].class);

    /** With the array's 16-byte header, two spare words keep a large filter's blocks within one cache line. */
    private static final int PADDING = 2;

    private final Layout layout;
    private final long seed;
    private final long[] words;
    private final long twiceBlocks;
    private final int probes;

    /** An empty filter with a seed of its own, so that no two filters have the same false positives. */
    public Blocks(Layout layout) {
        this(layout, ThreadLocalRandom.current().nextLong());
    }

    public Blocks(Layout layout, long seed) {
        layout.checkFitsHeap();
        this.layout = layout;
        this.seed = seed;
        this.twiceBlocks = 2 * layout.blocks();
        this.probes = layout.probes();
        try {
            this.words = new long[(int) (4 * layout.blocks()) + PADDING];
        } catch (OutOfMemoryError noRoom) {
            throw new FilterTooLargeException(layout.bytes());
        }
    }

    public Layout layout() {
        return layout;
    }

    public boolean mightContain(long hash) {
        long probe = first(hash);
        if (!hits(probe)) {
            return false;
        }
        for (int i = 1; i < probes; i++) {
            probe = next(probe);
            if (!hits(probe)) {
                return false;
            }
        }
        return true;
    }

    /**
     * Adds a key and says whether it was new.
     *
     * <p>Of several threads that add one key at once, at most one hears "new": the one that flips the key's last
     * missing bit. Bits are read from last to first and written from first to last, so a rival either races for that
     * same bit, or finds it set and then finds all the earlier ones set too.
     */
    public boolean add(long hash) {
        for (int i = probes - 1; i >= 0; i--) {
            long probe = probe(hash, i);
            for (int word = 3; word >= 0; word--) {
                int index = block(probe) + word;
                long bit = bit(probe, word);
                if ((word(index) & bit) == 0) {
                    setAllBut(hash, index, bit);
                    return ((long) WORDS.getAndBitwiseOr(words, index, bit) & bit) == 0;
                }
            }
        }
        return false;
    }

    private void setAllBut(long hash, int lastIndex, long lastBit) {
        long probe = first(hash);
        for (int i = 0; i < probes; i++, probe = next(probe)) {
            int at = block(probe);
            for (int word = 0; word < 4; word++) {
                long bit = bit(probe, word);
                if (at + word != lastIndex || bit != lastBit) {
                    long unused = (long) WORDS.getAndBitwiseOr(words, at + word, bit);
                }
            }
        }
    }

    private long probe(long hash, int number) {
        long probe = first(hash);
        for (int i = 0; i < number; i++) {
            probe = next(probe);
        }
        return probe;
    }

    /** Adds keys with plain writes. Only for a filter that no other thread writes to at the same time. */
    public void addAllAlone(long[] hashes, int from, int to) {
        long[] words = this.words;
        for (int key = from; key < to; key++) {
            long probe = first(hashes[key]);
            for (int i = 0; i < probes; i++, probe = next(probe)) {
                int at = block(probe);
                words[at] |= bit(probe, 0);
                words[at + 1] |= bit(probe, 1);
                words[at + 2] |= bit(probe, 2);
                words[at + 3] |= bit(probe, 3);
            }
        }
    }

    private boolean hits(long probe) {
        int at = block(probe);
        return (word(at) >>> probe
                        & word(at + 1) >>> (probe >>> 6)
                        & word(at + 2) >>> (probe >>> 12)
                        & word(at + 3) >>> (probe >>> 18)
                        & 1)
                != 0;
    }

    private long word(int index) {
        return (long) WORDS.getAcquire(words, index);
    }

    private long first(long hash) {
        return next(hash ^ seed);
    }

    private static long next(long probe) {
        long product = probe * 0x9e3779b97f4a7c15L;
        return product ^ product >>> 32;
    }

    private int block(long probe) {
        return 4 * (int) Math.multiplyHigh(probe >>> 1, twiceBlocks) + PADDING;
    }

    private static long bit(long probe, int word) {
        return 1L << (probe >>> 6 * word);
    }
}
