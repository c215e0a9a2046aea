package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.bloomguard.redis.internal.ScriptClient;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/*
 * Every shard exists from the start, as its header alone, so a missing one is a lost one. No script can create them all
 * on a Cluster. So the first shard is written first, with a mark after its header; whoever sees the mark creates the
 * rest and takes it off. Processes that start together thus make one filter, and one that dies leaves nothing to repair.
 */
/** Creates, finds and deletes the shards of one bitmap filter. */
final class BitmapStore {

    /** Returns the start of the first shard, if it exists. With an argument, it first claims a free name. */
    private static final ShardScript FIRST = new ShardScript("""
            if ARGV[1] then redis.call('SET', KEYS[1], ARGV[1] .. '!', 'NX') end
            if redis.call('EXISTS', KEYS[1]) == 0 then return {} end
            local start = redis.pcall('GETRANGE', KEYS[1], 0, 129)
            if start.err then return start.err:find('WRONGTYPE') and {'another type'} or start end
            return {start}
            """);

    private static final ShardScript CREATE =
            new ShardScript("redis.call('SET', KEYS[$n], ARGV[1], 'NX')", "return {}");

    private static final ShardScript UNMARK = new ShardScript("""
            if redis.call('GETRANGE', KEYS[1], 0, 129) == ARGV[1] .. '!' then
              redis.call('SET', KEYS[1], ARGV[1])
            end
            return {}
            """);

    private static final ShardScript COUNT =
            new ShardScript("local count = 0", "count = count + redis.call('EXISTS', KEYS[$n])", "return {count}");

    private static final ShardScript DELETE = new ShardScript("redis.call('UNLINK', KEYS[$n])", "return {0}");

    /** Deletes the keys, or returns the number of the first that holds anything but this header or a part of it. */
    private static final ShardScript DELETE_OWN =
            new ShardScript("local found", """
            found = redis.pcall('GETRANGE', KEYS[$n], 0, 127)
            if found.err and not found.err:find('WRONGTYPE') then return found end
            if found.err or found ~= ARGV[1]:sub(1, #found) then return {$n} end""", "redis.call('UNLINK', KEYS[$n])", "return {0}");

    /** A filter that exists, with its header as Redis has it. */
    record Found(BitmapStore store, BitmapLayout layout, String header) {}

    final ScriptClient client;
    final ShardKeys keys;
    private final List<String> firstKey;

    BitmapStore(ScriptClient client, String name) {
        this.client = client;
        this.keys = new ShardKeys(name);
        this.firstKey = List.of(keys.of(0));
    }

    /** Opens a filter that does not expire, whatever its size. */
    Found open() {
        Found found = find(run(FIRST, firstKey));
        if (found == null) {
            throw new FilterLostException("Redis has no bitmap filter '" + keys.name()
                    + "'. To create it, open it with a capacity and an error rate.");
        }
        if (found.layout().expires()) {
            throw new IllegalArgumentException("The filter '" + keys.name() + "' exists for " + describe(found.layout())
                    + ". Open it with expiring(...) and these numbers.");
        }
        return found;
    }

    Found openOrCreate(BitmapLayout wanted) {
        Found found = find(run(FIRST, firstKey));
        if (found == null) {
            // Other shards are the remains of a filter, unless a rival has begun to create one since the look above.
            boolean others = inRun(COUNT, 0) > 0;
            found = find(others ? run(FIRST, firstKey) : run(FIRST, firstKey, wanted.header()));
        }
        if (found == null) {
            throw lost(0);
        }
        BitmapLayout stored = found.layout();
        if (stored.capacity() != wanted.capacity()
                || stored.errorRate() != wanted.errorRate()
                || stored.windowMicros() != wanted.windowMicros()) {
            throw new IllegalArgumentException("The bitmap filter '" + keys.name() + "' exists for " + describe(stored)
                    + ", and was opened for " + describe(wanted) + ". Open it "
                    + (stored.expires() ? "with its own numbers" : "by its name alone")
                    + ", choose another name, or delete it.");
        }
        return found;
    }

    /**
     * Deletes any filter of this name. It reads no header, since any shard may be gone. The last run of shards goes
     * first, so that a second try finds what a broken one has left.
     */
    void delete() {
        int runs = 1;
        while (inRun(COUNT, runs) > 0) {
            runs++;
        }
        for (int run = runs - 1; run >= 0; run--) {
            inRun(DELETE, run);
        }
    }

    /** Deletes what is left of the filter with this header, and nothing of another that has taken its name. */
    void deleteOnly(byte[] header, int shards) {
        List<List<Integer>> groups = ShardKeys.inGroups(shards);
        for (int i = groups.size() - 1; i >= 0; i--) {
            List<String> group = keys.of(groups.get(i));
            int foreign = ((Long) run(DELETE_OWN, group, header).get(0)).intValue();
            if (foreign > 0) {
                throw new FilterLostException("The bitmap filter '" + keys.name() + "' was replaced, and what now"
                        + " holds " + group.get(foreign - 1) + " was not deleted. To delete whatever has this"
                        + " name, call deleteBitmap.");
            }
        }
    }

    private @Nullable Found find(List<Object> first) {
        if (first.isEmpty()) {
            return null;
        }
        String start = new String((byte[]) first.get(0), ISO_8859_1);
        String text = start.substring(0, Math.min(start.length(), BitmapLayout.HEADER_BYTES));
        if (BitmapLayout.isCutShort(text)) {
            throw lost(0);
        }
        BitmapLayout layout = BitmapLayout.parse(text);
        if (layout == null) {
            throw new IllegalStateException("The Redis key " + keys.of(0) + " is not a bitmap filter that this release"
                    + " can read. Use the release that created it, or choose another name.");
        }
        byte[] header = text.getBytes(ISO_8859_1);
        if (start.equals(text + "!")) {
            ShardKeys.inGroups(layout.shards()).forEach(group -> run(CREATE, keys.of(group), header));
            run(UNMARK, firstKey, header);
        }
        return new Found(this, layout, text);
    }

    FilterLostException lost(int shard) {
        return new FilterLostException("The bitmap filter '" + keys.name() + "' has lost its shard " + keys.of(shard)
                + ": it expired, or was evicted, deleted, cut short or replaced. Open the filter again if it was"
                + " replaced; otherwise call deleteBitmap, create it again and add its keys.");
    }

    private List<Object> run(ShardScript script, List<String> redisKeys, Object... arguments) {
        return RedisFilter.await(
                client.startForFilter(script.over(redisKeys.size()).call(redisKeys, arguments), true));
    }

    /** Sums a script's counts over every key that a run of shards can have. */
    private long inRun(ShardScript script, int run) {
        long sum = 0;
        for (int i = 0; i < ShardKeys.GROUPS_PER_RUN; i++) {
            List<Integer> group = ShardKeys.ofGroup(run * ShardKeys.GROUPS_PER_RUN + i, Integer.MAX_VALUE);
            sum += (Long) run(script, keys.of(group)).get(0);
        }
        return sum;
    }

    private static String describe(BitmapLayout layout) {
        String window = layout.expires() ? " in " + Duration.of(layout.windowMicros(), ChronoUnit.MICROS) : "";
        return layout.capacity() + " keys" + window + " at an error rate of " + layout.errorRate();
    }
}
