package dev.bloomguard.redis;

import org.jspecify.annotations.Nullable;

/**
 * One bulk load. Hashes wait in a short list for each shard, and a full list is written to a local copy of the shard.
 * Copies stay until the end while the budget lasts; any other is merged at once, which is slower but takes no memory.
 */
final class BitmapLoad {

    private static final int WAITING = 2048;

    private final Shards shards;
    private final BitmapLayout layout;
    private final long[] @Nullable [] waiting;
    private final int[] counts;
    private final byte[] @Nullable [] copies;
    private long budget;

    BitmapLoad(Shards shards, long budgetBytes) {
        this.shards = shards;
        this.layout = shards.layout();
        this.waiting = new long[layout.shards()][];
        this.counts = new int[layout.shards()];
        this.copies = new byte[layout.shards()][];
        this.budget = budgetBytes - (long) layout.shards() * WAITING * Long.BYTES;
    }

    void add(long hash) {
        int shard = layout.shard(hash);
        if (waiting[shard] == null) {
            waiting[shard] = new long[WAITING];
        }
        waiting[shard][counts[shard]++] = hash;
        if (counts[shard] == WAITING) {
            if (copies[shard] == null && budget >= layout.shardBytes()) {
                budget -= layout.shardBytes();
                copies[shard] = new byte[layout.shardBytes()];
            }
            byte[] copy = drain(shard);
            if (copies[shard] == null) {
                shards.merge(shard, copy);
            }
        }
    }

    void finish() {
        for (int shard = 0; shard < layout.shards(); shard++) {
            if (counts[shard] > 0 || copies[shard] != null) {
                shards.merge(shard, drain(shard));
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
