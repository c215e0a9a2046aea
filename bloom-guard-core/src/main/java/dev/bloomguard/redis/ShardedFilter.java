package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.bloomguard.filter.internal.KeyHashes;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * What both kinds of bitmap filter share: scripts on their shards. Each script first checks that its shards are still whole
 * and still this filter's, so that a loss throws and is never taken for "absent".
 */
abstract class ShardedFilter extends RedisFilter {

    // All the calls of a batch that are in flight may reach one Redis together. These limits keep their sum to about 10
    // ms.
    private static final int ADDS_PER_CALL = 128;
    private static final int CHECKS_PER_CALL = 512;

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

    final BitmapLayout layout;
    final BitmapStore store;

    /** The header as Redis has it. Another Java version may print the same error rate differently. */
    final byte[] header;

    private final Set<Integer> seenFull = ConcurrentHashMap.newKeySet();

    ShardedFilter(BitmapStore.Found found) {
        this.store = found.store();
        this.layout = found.layout();
        this.header = found.header().getBytes(ISO_8859_1);
        verify();
    }

    /** Starts a script that {@link #adding} has made, for keys of one group. */
    abstract CompletableFuture<List<Object>> addToGroup(long[] hashes, boolean mayBlock);

    /** Starts to find out whether each of these keys of one group may be present. */
    abstract CompletableFuture<boolean[]> checkInGroup(long[] hashes, boolean mayBlock);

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

    @Override
    CompletableFuture<boolean[]> startAdding(Collection<?> keys, boolean mayBlock) {
        return inGroups(keys, ADDS_PER_CALL, some -> addToGroup(some, mayBlock).thenApply(Batch::answersIn));
    }

    @Override
    CompletableFuture<boolean[]> startChecking(Collection<?> keys, boolean mayBlock) {
        return inGroups(keys, CHECKS_PER_CALL, some -> checkInGroup(some, mayBlock));
    }

    private CompletableFuture<boolean[]> inGroups(
            Collection<?> keys, int perCall, Function<long[], CompletableFuture<boolean[]>> send) {
        long[] hashes = KeyHashes.ofAll(keys);
        // Each number holds a group (16 bits), a shard (16) and a key's index (32), so that they sort in that order.
        long[] order = new long[hashes.length];
        for (int i = 0; i < hashes.length; i++) {
            int shard = layout.shard(hashes[i]);
            order[i] = (long) ShardKeys.groupOf(shard) << 48 | (long) shard << 32 | i;
        }
        Arrays.sort(order);
        int[] indexes = Arrays.stream(order).mapToInt(number -> (int) number).toArray();
        List<IntBuffer> groups = new ArrayList<>();
        for (int from = 0, to = 1; to <= order.length; to++) {
            if (to == order.length || order[to] >>> 48 != order[from] >>> 48) {
                groups.add(IntBuffer.wrap(indexes, from, to - from));
                from = to;
            }
        }
        return new Batch(
                        groups,
                        perCall,
                        some -> send.apply(
                                Arrays.stream(some).mapToLong(i -> hashes[i]).toArray()))
                .start();
    }

    final void verify() {
        ShardKeys.inGroups(layout.shards()).forEach(group -> run(VERIFY, group));
    }

    @Override
    void expireAfter(long millis) {
        ShardKeys.inGroups(layout.shards()).forEach(group -> run(EXPIRE, group, millis));
    }

    @Override
    public void delete() {
        store.deleteOnly(header, layout.shards());
    }

    /** Runs a script that begins with {@link #CHECKED} on shards of one group, and returns what it adds to the reply. */
    final List<Object> run(ShardScript script, List<Integer> shards, Object... arguments) {
        return await(start(script, shards, store.keys.of(shards), List.of(arguments), true));
    }

    /** The same for one shard, with a second key that the script may use as long as it runs. */
    void runWithScratchKey(ShardScript script, int shard, Object... arguments) {
        List<String> both = List.of(store.keys.of(shard), store.keys.of(shard) + ":merge");
        await(start(script, List.of(shard), both, List.of(arguments), true));
    }

    /**
     * Starts a script with one more argument for each shard: the byte ranges of its keys' cells. They go as text, which
     * Lua then need not format.
     *
     * @param hashes of keys in one group, with those of one shard together
     */
    CompletableFuture<List<Object>> startOnCells(
            ShardScript script, long[] hashes, boolean mayBlock, Object... leading) {
        List<Integer> shards = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(List.of(leading));
        for (int i = 0; i < hashes.length; ) {
            int shard = layout.shard(hashes[i]);
            StringBuilder ranges = new StringBuilder();
            for (; i < hashes.length && layout.shard(hashes[i]) == shard; i++) {
                int offset = layout.offset(hashes[i]);
                ranges.append(offset + " " + (offset + layout.cellBytes() - 1) + " ");
            }
            shards.add(shard);
            arguments.add(ranges);
        }
        return start(script, shards, store.keys.of(shards), arguments, mayBlock);
    }

    private CompletableFuture<List<Object>> start(
            ShardScript script,
            List<Integer> shards,
            List<String> redisKeys,
            List<Object> arguments,
            boolean mayBlock) {
        StringBuilder full = new StringBuilder();
        shards.forEach(shard -> full.append(seenFull.contains(shard) ? '1' : '0'));
        List<Object> all = new ArrayList<>(List.of(header, layout.shardBytes(), full));
        all.addAll(arguments);
        return store.client
                .startForFilter(script.over(shards.size()).call(redisKeys, all.toArray()), mayBlock)
                .thenApply(reply -> afterTheCheck(reply, shards));
    }

    private List<Object> afterTheCheck(List<Object> reply, List<Integer> shards) {
        int lost = ((Long) reply.get(0)).intValue();
        if (lost > 0) {
            throw store.lost(shards.get(lost - 1));
        }
        for (int i = 0; i < shards.size(); i++) {
            if ((Long) reply.get(1 + i) == 1) {
                seenFull.add(shards.get(i));
            }
        }
        return reply.subList(1 + shards.size(), reply.size());
    }
}
