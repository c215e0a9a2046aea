package dev.bloomguard.redis;

import dev.bloomguard.filter.FilterInfo;
import dev.bloomguard.filter.internal.KeyHashes;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** See {@link SharedBloomFilters#bitmap(String, long, double)}. */
final class BitmapFilter extends ShardedFilter implements BitmapBloomFilter {

    private static final ShardScript READ = reading("");

    private static final ShardScript ADD = adding("""
            local step, bits, at = 2 * ARGV[4], ARGV[5], 1
            local byte, char, bor = string.byte, string.char, bit.bor
            local function add(cell)
              local block, new = {byte(cell, 1, -1)}, 0
              for p = at, at + step - 1, 2 do
                local index, mask = byte(bits, p, p + 1)
                local before = block[index + 1]
                local after = bor(before, mask)
                if after ~= before then block[index + 1], new = after, 1 end
              end
              at = at + step
              return new, new == 1 and char(unpack(block))
            end""");

    private static final ShardScript MERGE = CHECKED.then("""
            local ttl = redis.call('PTTL', KEYS[1])
            if length < size then
              redis.call('SET', KEYS[1], ARGV[4])
            else
              redis.call('SET', KEYS[2], ARGV[4])
              redis.call('BITOP', 'OR', KEYS[1], KEYS[1], KEYS[2])
              redis.call('DEL', KEYS[2])
            end
            if ttl >= 0 then redis.call('PEXPIRE', KEYS[1], string.format('%d', ttl + 1)) end
            return {0, 1}""");

    private static final ShardScript COUNT = CHECKED.then("""
            local all = redis.call('BITCOUNT', KEYS[1])
            local inHeader = redis.call('BITCOUNT', KEYS[1], 0, 127)
            return {0, reply[2], length, all - inHeader}""");

    BitmapFilter(BitmapStore.Found found) {
        super(found);
    }

    @Override
    CompletableFuture<List<Object>> addToGroup(long[] hashes, boolean mayBlock) {
        return startOnCells(ADD, hashes, mayBlock, layout.sectors(), layout.describeBits(hashes));
    }

    @Override
    CompletableFuture<boolean[]> checkInGroup(long[] hashes, boolean mayBlock) {
        return startOnCells(READ, hashes, mayBlock).thenApply(cells -> {
            boolean[] found = new boolean[hashes.length];
            for (int i = 0; i < found.length; i++) {
                // A shard that has no keys yet has no cells either.
                found[i] = cells.get(i) instanceof byte[] cell && cell.length > 0 && layout.hasBits(hashes[i], cell, 0);
            }
            return found;
        });
    }

    @Override
    public void load(Iterable<?> keys) {
        loadFrom(keys::forEach);
    }

    @Override
    public void load(Stream<?> keys) {
        loadFrom(keys::forEachOrdered);
    }

    @Override
    public FilterInfo info() {
        long bytes = 0;
        long bitsSet = 0;
        for (int shard = 0; shard < layout.shards(); shard++) {
            List<Object> counts = run(COUNT, List.of(shard));
            bytes += (Long) counts.get(0);
            bitsSet += (Long) counts.get(1);
        }
        long estimate = layout.estimateKeys(bitsSet);
        return new FilterInfo(layout.capacity(), estimate, bytes, layout.errorRateWith(estimate));
    }

    /** Adds the bits of a local copy to a shard. It writes the header into the copy. */
    void merge(int shard, byte[] copy) {
        System.arraycopy(header, 0, copy, 0, BitmapLayout.HEADER_BYTES);
        runWithScratchKey(MERGE, shard, copy);
    }

    private void loadFrom(Consumer<Consumer<Object>> source) {
        verify();
        Runtime heap = Runtime.getRuntime();
        BitmapLoad load = new BitmapLoad(this, (heap.maxMemory() - heap.totalMemory() + heap.freeMemory()) / 2);
        source.accept(key -> load.add(KeyHashes.of(key)));
        load.finish();
    }
}
