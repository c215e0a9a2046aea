package dev.bloomguard.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs scripts on the shards of an open bitmap filter. Each script first checks that its shards are still whole and
 * still this filter's, so that a loss throws and is never taken for "absent".
 */
final class Shards {

    /**
     * The start of a script. A whole shard is its header alone, or has its full size; once it was seen full it may not
     * be the header alone again. The reply starts with the number of the first lost shard, or else with 0 and then, for
     * each shard, 1 if it is full. The script's own arguments begin at {@code ARGV[4]}.
     */
    static final ShardScript CHECKED = new ShardScript("""
            local header, size, seenFull, reply, found, length = ARGV[1], tonumber(ARGV[2]), ARGV[3], {0}""", """
            found = redis.pcall('GETRANGE', KEYS[$n], '0', '127')
            if found ~= header then return found.err and not found.err:find('WRONGTYPE') and found or {$n} end
            length = redis.call('STRLEN', KEYS[$n])
            if length ~= size and (length ~= 128 or seenFull:sub($n, $n) == '1') then return {$n} end
            reply[1 + $n] = length == size and 1 or 0""");

    /**
     * A part of a script that gives a shard its full size before the first key is added. That is slow, so a call does
     * it for one shard at most, and otherwise returns what it has done so far.
     *
     * <p>Redis gives a string that grows up to twice the memory it needs, so the shard is deleted and made anew. A full
     * Redis refuses only the first write of a script, so a harmless write comes before the DEL.
     */
    private static final String GROW = """
            if reply[1 + $n] == 0 then
              if grown then return reply end
              redis.call('SETRANGE', KEYS[$n], 0, header)
              local ttl = redis.call('PTTL', KEYS[$n])
              redis.call('DEL', KEYS[$n])
              redis.call('SETRANGE', KEYS[$n], size - 1, string.char(0))
              redis.call('SETRANGE', KEYS[$n], 0, header)
              if ttl >= 0 then redis.call('PEXPIRE', KEYS[$n], string.format('%d', ttl + 1)) end
              grown, reply[1 + $n] = true, 1
            end
            """;

    private static final ShardScript VERIFY = CHECKED.then("return reply");
    private static final ShardScript EXPIRE = CHECKED.then("redis.call('PEXPIRE', KEYS[$n], ARGV[4])", "return reply");

    private final FilterScripts scripts;
    private final ShardKeys keys;
    private final BitmapLayout layout;
    private final byte[] header;
    private final Set<Integer> seenFull = ConcurrentHashMap.newKeySet();

    Shards(FilterScripts scripts, ShardKeys keys, BitmapLayout layout, byte[] header) {
        this.scripts = scripts;
        this.keys = keys;
        this.layout = layout;
        this.header = header;
    }

    /** A script for {@link #startOnCells} that runs {@code start}, and then appends each key's cell to the reply. */
    static ShardScript reading(String start) {
        return CHECKED.then(start, """
                for from, to in ARGV[#ARGV - #KEYS + $n]:gmatch('(%d+) (%d+)') do
                  reply[#reply + 1] = redis.call('GETRANGE', KEYS[$n], from, to)
                end""", "return reply");
    }

    /**
     * A script for {@link #startOnCells} that adds keys, and answers 1 for each that was new. It may add and answer only
     * the first of the keys.
     *
     * @param start defines {@code add(cell)}, which returns the next key's answer, and the new cell if it has changed
     */
    static ShardScript adding(String start) {
        return CHECKED.then("local grown = false", start, GROW + """
                for from, to in ARGV[#ARGV - #KEYS + $n]:gmatch('(%d+) (%d+)') do
                  local new, changed = add(redis.call('GETRANGE', KEYS[$n], from, to))
                  if changed then redis.call('SETRANGE', KEYS[$n], from, changed) end
                  reply[#reply + 1] = new
                end""", "return reply");
    }

    static FilterLostException lost(String name, String key) {
        return new FilterLostException("The bitmap filter '" + name + "' has lost its shard " + key
                + ": it expired, or was evicted, deleted, cut short or replaced. Open the filter again if it was"
                + " replaced; otherwise call deleteBitmap, create it again and add its keys.");
    }

    BitmapLayout layout() {
        return layout;
    }

    /** The header as Redis has it. Another Java version may print the same error rate differently. */
    byte[] header() {
        return header;
    }

    void verify() {
        ShardKeys.inGroups(layout.shards()).forEach(group -> run(VERIFY, group));
    }

    void expire(long millis) {
        ShardKeys.inGroups(layout.shards()).forEach(group -> run(EXPIRE, group, millis));
    }

    void delete() {
        new BitmapStore(scripts, keys).deleteOnly(header, layout.shards());
    }

    /** Runs a script that begins with {@link #CHECKED} on shards of one group, and returns what it adds to the reply. */
    List<Object> run(ShardScript script, List<Integer> shards, Object... arguments) {
        return FilterScripts.await(start(script, shards, keys.of(shards), List.of(arguments)));
    }

    /** The same for one shard, with a second key that the script may use as long as it runs. */
    void runWithScratchKey(ShardScript script, int shard, Object... arguments) {
        List<String> both = List.of(keys.of(shard), keys.of(shard) + ":merge");
        FilterScripts.await(start(script, List.of(shard), both, List.of(arguments)));
    }

    /**
     * Starts a script with one more argument for each shard: the byte ranges of its keys' cells. They go as text, which
     * Lua then need not format.
     *
     * @param hashes of keys in one group, with those of one shard together
     */
    CompletableFuture<List<Object>> startOnCells(ShardScript script, long[] hashes, Object... leading) {
        List<Integer> shards = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(List.of(leading));
        for (int i = 0; i < hashes.length; ) {
            int shard = layout.shard(hashes[i]);
            StringBuilder ranges = new StringBuilder();
            for (; i < hashes.length && layout.shard(hashes[i]) == shard; i++) {
                int offset = layout.offset(hashes[i]);
                ranges.append(offset)
                        .append(' ')
                        .append(offset + layout.cellBytes() - 1)
                        .append(' ');
            }
            shards.add(shard);
            arguments.add(ranges);
        }
        return start(script, shards, keys.of(shards), arguments);
    }

    private CompletableFuture<List<Object>> start(
            ShardScript script, List<Integer> shards, List<String> redisKeys, List<Object> arguments) {
        StringBuilder full = new StringBuilder();
        shards.forEach(shard -> full.append(seenFull.contains(shard) ? '1' : '0'));
        List<Object> all = new ArrayList<>(List.of(header, layout.shardBytes(), full));
        all.addAll(arguments);
        return scripts.start(script.over(shards.size()), redisKeys, all.toArray())
                .thenApply(reply -> afterTheCheck(reply, shards));
    }

    private List<Object> afterTheCheck(List<Object> reply, List<Integer> shards) {
        int lost = ((Long) reply.get(0)).intValue();
        if (lost > 0) {
            throw lost(keys.name(), keys.of(shards.get(lost - 1)));
        }
        for (int i = 0; i < shards.size(); i++) {
            if ((Long) reply.get(1 + i) == 1) {
                seenFull.add(shards.get(i));
            }
        }
        return reply.subList(1 + shards.size(), reply.size());
    }
}
