package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.List;
import org.jspecify.annotations.Nullable;

/*
 * Every shard exists from the start, as its header alone, so a missing one is a lost one. No script can create them all
 * on a Cluster. So the first shard is written first, with a mark after its header; whoever sees the mark creates the
 * rest and takes it off. Processes that start together thus make one filter, and one that dies leaves nothing to repair.
 */
/** Creates, finds and deletes the shards of one bitmap filter. */
final class BitmapStore {

    /** Returns the first shard's header and length, if it exists. With an argument, it first claims a free name. */
    private static final String FIRST = """
            if ARGV[1] then redis.call('SET', KEYS[1], ARGV[1] .. '!', 'NX') end
            if redis.call('EXISTS', KEYS[1]) == 0 then return {} end
            return {redis.call('GETRANGE', KEYS[1], 0, 127), redis.call('STRLEN', KEYS[1])}
            """;

    private static final String CREATE = """
            for _, key in ipairs(KEYS) do redis.call('SET', key, ARGV[1], 'NX') end
            return {}
            """;

    private static final String UNMARK = """
            if redis.call('GETRANGE', KEYS[1], 0, 129) == ARGV[1] .. '!' then
              redis.call('SET', KEYS[1], ARGV[1])
            end
            return {}
            """;

    private static final String COUNT = "return {redis.call('EXISTS', unpack(KEYS))}";
    private static final String DELETE = "return {redis.call('UNLINK', unpack(KEYS))}";

    private final FilterScripts scripts;
    private final ShardKeys keys;
    private final List<String> firstKey;

    BitmapStore(FilterScripts scripts, ShardKeys keys) {
        this.scripts = scripts;
        this.keys = keys;
        this.firstKey = List.of(keys.of(0));
    }

    Shards open() {
        Shards shards = find(scripts.run(FIRST, firstKey));
        if (shards == null) {
            throw new FilterLostException("Redis has no bitmap filter '" + keys.name()
                    + "'. To create it, open it with a capacity and an error rate.");
        }
        return shards;
    }

    Shards openOrCreate(BitmapLayout wanted) {
        Shards shards = find(scripts.run(FIRST, firstKey));
        if (shards == null) {
            // Other shards are the remains of a filter, unless a rival has begun to create one since the look above.
            boolean others = inRun(COUNT, 0) > 0;
            shards = find(others ? scripts.run(FIRST, firstKey) : scripts.run(FIRST, firstKey, wanted.header()));
        }
        if (shards == null) {
            throw Shards.lost(keys.name(), keys.of(0));
        }
        BitmapLayout found = shards.layout();
        if (found.capacity() != wanted.capacity() || found.errorRate() != wanted.errorRate()) {
            throw new IllegalArgumentException("The bitmap filter '" + keys.name() + "' exists for " + describe(found)
                    + ", and was opened for " + describe(wanted)
                    + ". Open it by its name alone, choose another name, or delete it.");
        }
        return shards;
    }

    /** Reads no header, since any shard may be gone. The last run goes first, so that a broken delete can be redone. */
    void delete() {
        int runs = 1;
        while (inRun(COUNT, runs) > 0) {
            runs++;
        }
        for (int run = runs - 1; run >= 0; run--) {
            inRun(DELETE, run);
        }
    }

    private @Nullable Shards find(List<Object> first) {
        if (first.isEmpty()) {
            return null;
        }
        byte[] header = (byte[]) first.get(0);
        BitmapLayout layout = BitmapLayout.parse(new String(header, US_ASCII));
        if (layout == null) {
            throw new IllegalStateException("The Redis key " + keys.of(0) + " is not a bitmap filter that this release"
                    + " can read. Use the release that created it, or choose another name.");
        }
        if ((Long) first.get(1) == BitmapLayout.HEADER_BYTES + 1) {
            keys.inGroups(layout.shards()).forEach(group -> scripts.run(CREATE, group, header));
            scripts.run(UNMARK, firstKey, header);
        }
        Shards shards = new Shards(scripts, keys, layout, header);
        shards.verify();
        return shards;
    }

    /** Sums a script's counts over every key that a run of shards can have. */
    private long inRun(String script, int run) {
        long sum = 0;
        for (int i = 0; i < ShardKeys.GROUPS_PER_RUN; i++) {
            List<String> group = keys.ofGroup(run * ShardKeys.GROUPS_PER_RUN + i, Integer.MAX_VALUE);
            sum += (Long) scripts.run(script, group).get(0);
        }
        return sum;
    }

    private static String describe(BitmapLayout layout) {
        return layout.capacity() + " keys at an error rate of " + layout.errorRate();
    }
}
