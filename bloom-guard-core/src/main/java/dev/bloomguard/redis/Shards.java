package dev.bloomguard.redis;

import dev.bloomguard.filter.FilterInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The operations on the shards of an open bitmap filter. Each first checks that its shards are still this filter's. */
final class Shards {

    /** Starts a script over some shards. A reply starts with the number of the first lost one, or 0. */
    private static final String CHECKED = """
            local call, header = redis.call, ARGV[1]
            for i = 1, %s do
              local found = redis.pcall('GETRANGE', KEYS[i], '0', '127')
              if found ~= header then
                return found.err and not found.err:find('WRONGTYPE') and found or {i}
              end
            end
            local reply = {0}
            """;

    private static final String ALL_CHECKED = CHECKED.formatted("#KEYS");

    private static final String VERIFY = ALL_CHECKED + "return reply";

    private static final String READ = ALL_CHECKED + """
            for i, key in ipairs(KEYS) do
              for from, to in ARGV[1 + i]:gmatch('(%d+) (%d+)') do
                reply[#reply + 1] = call('GETRANGE', key, from, to)
              end
            end
            return reply
            """;

    /*
     * Redis gives a string that grows up to twice the memory it needs, so a shard is made anew at its full size. The
     * write before the DEL lets a full Redis refuse while nothing is changed: after one write it refuses no more.
     */
    private static final String ADD = ALL_CHECKED + """
            local size, step, bits, at, grown = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4], 1, false
            local byte, char, bor = string.byte, string.char, bit.bor
            for i, key in ipairs(KEYS) do
              if call('STRLEN', key) < size then
                if grown then return reply end
                grown = true
                call('SETRANGE', key, 0, header)
                local ttl = call('PTTL', key)
                call('DEL', key)
                call('SETRANGE', key, size - 1, char(0))
                call('SETRANGE', key, 0, header)
                if ttl >= 0 then call('PEXPIRE', key, string.format('%d', ttl + 1)) end
              end
              for from, to in ARGV[4 + i]:gmatch('(%d+) (%d+)') do
                local block, new = {byte(call('GETRANGE', key, from, to), 1, -1)}, 0
                for p = at, at + step - 1, 2 do
                  local index, mask = byte(bits, p, p + 1)
                  local before = block[index + 1]
                  local after = bor(before, mask)
                  if after ~= before then block[index + 1], new = after, 1 end
                end
                if new == 1 then call('SETRANGE', key, from, char(unpack(block))) end
                reply[#reply + 1], at = new, at + step
              end
            end
            return reply
            """;

    private static final String MERGE = CHECKED.formatted("1") + """
            local ttl = call('PTTL', KEYS[1])
            if call('STRLEN', KEYS[1]) == #header then
              call('SET', KEYS[1], ARGV[2])
            else
              call('SET', KEYS[2], ARGV[2])
              call('BITOP', 'OR', KEYS[1], KEYS[1], KEYS[2])
              call('DEL', KEYS[2])
            end
            if ttl >= 0 then call('PEXPIRE', KEYS[1], string.format('%d', ttl + 1)) end
            return reply
            """;

    private static final String COUNT = ALL_CHECKED
            + "return {0, call('STRLEN', KEYS[1]), call('BITCOUNT', KEYS[1]) - call('BITCOUNT', KEYS[1], 0, 127)}";

    private static final String EXPIRE = ALL_CHECKED + """
            for _, key in ipairs(KEYS) do call('PEXPIRE', key, ARGV[2]) end
            return reply
            """;

    private final FilterScripts scripts;
    private final ShardKeys keys;
    private final BitmapLayout layout;
    private final byte[] header;

    Shards(FilterScripts scripts, ShardKeys keys, BitmapLayout layout, byte[] header) {
        this.scripts = scripts;
        this.keys = keys;
        this.layout = layout;
        this.header = header;
    }

    static FilterLostException lost(String name, String key) {
        return new FilterLostException("The bitmap filter '" + name + "' has lost its shard " + key
                + ": it expired, or was evicted, deleted or replaced. Open the filter again if it was replaced;"
                + " otherwise call RedisBloomFilters.deleteBitmap, create it again and add its keys.");
    }

    BitmapLayout layout() {
        return layout;
    }

    void verify() {
        keys.inGroups(layout.shards()).forEach(group -> run(VERIFY, group, header));
    }

    /**
     * Returns the block of each key; an empty one from a shard that has no keys yet.
     *
     * @param hashes of keys in one group, with those of one shard together
     */
    CompletableFuture<List<Object>> read(long[] hashes) {
        return startOnBlocks(READ, hashes, List.of(header));
    }

    /**
     * Adds keys, and returns 1 for each that was new and 0 for the others. It takes the memory of one shard at most,
     * since that is slow, so it may add and answer only the first of the keys.
     *
     * @param hashes of keys in one group, with those of one shard together
     */
    CompletableFuture<List<Object>> add(long[] hashes) {
        int step = 2 * layout.sectors();
        byte[] bits = new byte[step * hashes.length];
        for (int i = 0; i < hashes.length; i++) {
            layout.describeBits(hashes[i], bits, step * i);
        }
        return startOnBlocks(ADD, hashes, List.of(header, layout.shardBytes(), step, bits));
    }

    /** Adds the bits of a local copy to a shard. It writes the header into the copy. */
    void merge(int shard, byte[] copy) {
        System.arraycopy(header, 0, copy, 0, header.length);
        run(MERGE, List.of(keys.of(shard), keys.of(shard) + ":merge"), header, copy);
    }

    FilterInfo info() {
        long bytes = 0;
        long bitsSet = 0;
        for (int shard = 0; shard < layout.shards(); shard++) {
            List<Object> counts = run(COUNT, List.of(keys.of(shard)), header);
            bytes += (Long) counts.get(0);
            bitsSet += (Long) counts.get(1);
        }
        long estimate = layout.estimateKeys(bitsSet);
        return new FilterInfo(layout.capacity(), estimate, bytes, layout.errorRateWith(estimate));
    }

    void expire(long millis) {
        keys.inGroups(layout.shards()).forEach(group -> run(EXPIRE, group, header, millis));
    }

    void delete() {
        new BitmapStore(scripts, keys).delete();
    }

    /** Passes one more argument for each shard: the byte ranges of its blocks, as text, which Lua need not format. */
    private CompletableFuture<List<Object>> startOnBlocks(String script, long[] hashes, List<Object> leading) {
        List<String> shardKeys = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(leading);
        for (int i = 0; i < hashes.length; ) {
            int shard = layout.shard(hashes[i]);
            StringBuilder ranges = new StringBuilder();
            for (; i < hashes.length && layout.shard(hashes[i]) == shard; i++) {
                int offset = layout.offset(hashes[i]);
                ranges.append(offset)
                        .append(' ')
                        .append(offset + layout.blockBytes() - 1)
                        .append(' ');
            }
            shardKeys.add(keys.of(shard));
            arguments.add(ranges);
        }
        return start(script, shardKeys, arguments.toArray());
    }

    private List<Object> run(String script, List<String> shardKeys, Object... arguments) {
        return FilterScripts.await(start(script, shardKeys, arguments));
    }

    private CompletableFuture<List<Object>> start(String script, List<String> shardKeys, Object... arguments) {
        return scripts.start(script, shardKeys, arguments).thenApply(reply -> {
            int lost = ((Long) reply.get(0)).intValue();
            if (lost > 0) {
                throw lost(keys.name(), shardKeys.get(lost - 1));
            }
            return reply.subList(1, reply.size());
        });
    }
}
