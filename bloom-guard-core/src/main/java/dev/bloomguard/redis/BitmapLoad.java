package dev.bloomguard.redis;

import org.jspecify.annotations.Nullable;

/**
 * One bulk load. Hashes wait in a short list for each shard, and a full list is written to a local copy of the shard.
 * Copies stay until the end while the budget lasts; any other is merged at once, which is slower but takes no memory.
 */
final class BitmapLoad {

    private static final int MOST_WAITING = 2048;

    private final BitmapFilter filter;
    private final BitmapLayout layout;
    private final long[] @Nullable [] waiting;
    private final int[] counts;
    private final byte[] @Nullable [] copies;
    private final int listLength;
    private long budget;

    BitmapLoad(BitmapFilter filter, long budgetBytes) {
        this.filter = filter;
        this.layout = filter.layout;
        this.waiting = new long[layout.shards()][];
        this.counts = new int[layout.shards()];
        this.copies = new byte[layout.shards()][];
        this.listLength = (int) Math.max(1, Math.min(MOST_WAITING, budgetBytes / layout.shards() / Long.BYTES));
        this.budget = budgetBytes - (long) layout.shards() * listLength * Long.BYTES;
    }

    void add(long hash) {
        int shard = layout.shard(hash);
        if (waiting[shard] == null) {
            waiting[shard] = new long[listLength];
        }
        waiting[shard][counts[shard]++] = hash;
        if (counts[shard] == listLength) {
            if (copies[shard] == null && budget >= layout.shardBytes()) {
                budget -= layout.shardBytes();
                copies[shard] = new byte[layout.shardBytes()];
            }
            byte[] copy = drain(shard);
            if (copies[shard] == null) {
                filter.merge(shard, copy);
            }
        }
    }

    void finish() {
        for (int shard = 0; shard < layout.shards(); shard++) {
            if (counts[shard] > 0 || copies[shard] != null) {
                filter.merge(shard, drain(shard));
            }
        }
    }

    private byte[] drain(int shard) {
        byte[] copy = copies[shard] != null ? copies[shard] : new byte[layout.shardBytes()];
        for (int i = 0; i < counts[shard]; i++) {
            layout.setBits(waiting[shard][i], copy);
        }
        counts[shard] = 0;
        return copy;
    }
}
