package dev.bloomguard.redis;

import dev.bloomguard.filter.FilterInfo;
import dev.bloomguard.filter.internal.KeyHashes;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.redisson.client.RedisException;

/*
 * On their own the commands hide a loss: BF.EXISTS answers 0 for a missing filter, and any client's BF.ADD makes a new
 * one in its place. So each runs in a script after BF.INFO. A filter's count of keys never falls, so one with fewer than
 * this object has seen is not the same filter.
 */
/** See {@link RedisBloomFilters#redisBloom(org.redisson.api.RedissonClient, String, long, double)}. */
final class ModuleFilter implements SharedBloomFilter {

    private static final int KEYS_PER_CALL = 1_000;
    private static final Pattern UNKNOWN_COMMAND = Pattern.compile("(?i)unknown (redis )?command");

    /** Starts a script. A reply starts with the count of keys, and is empty if the filter is lost. */
    private static final String CHECKED = """
            local info = redis.pcall('BF.INFO', KEYS[1])
            if info.err then
              return (info.err:find('WRONGTYPE') or redis.call('EXISTS', KEYS[1]) == 0) and {} or info
            end
            if info[8] < tonumber(ARGV[1]) then return {} end
            """;

    private static final String INFO = CHECKED + "return {info[8], info[2], info[4], info[6], info[10] or 0}";

    private static final String RESERVE = """
            local reserved = redis.pcall('BF.RESERVE', KEYS[1], ARGV[2], ARGV[3])
            if reserved.err and redis.call('EXISTS', KEYS[1]) == 0 then return reserved end
            """ + INFO;

    private static final String CHECK =
            CHECKED + "return {info[8], unpack(redis.call('BF.MEXISTS', KEYS[1], unpack(ARGV, 2)))}";

    /** A full filter that may not grow answers with an error for each key, which Lua does not raise. */
    private static final String ADD = CHECKED + """
            local added, count = redis.call('BF.MADD', KEYS[1], unpack(ARGV, 2)), info[8]
            for _, new in ipairs(added) do
              if type(new) == 'table' then return redis.error_reply(new.err or new.ok) end
              count = count + new
            end
            return {count, unpack(added)}
            """;

    private static final String EXPIRE = CHECKED + "return {info[8], redis.call('PEXPIRE', KEYS[1], ARGV[2])}";
    private static final String DELETE = "return {redis.call('DEL', KEYS[1])}";

    private final FilterScripts scripts;
    private final String name;
    private final double errorRate;
    private final AtomicLong keysSeen = new AtomicLong();

    ModuleFilter(FilterScripts scripts, String name, long capacity, double errorRate) {
        this.scripts = scripts;
        this.name = name;
        this.errorRate = errorRate;
        try {
            run(RESERVE, List.of(BigDecimal.valueOf(errorRate).toPlainString(), capacity));
        } catch (FilterLostException e) {
            throw new IllegalStateException(
                    "The Redis key '" + name + "' holds something that is not a Bloom filter. Choose another name.");
        } catch (RedisException e) {
            if (UNKNOWN_COMMAND.matcher(String.valueOf(e.getMessage())).find()) {
                throw new IllegalStateException(
                        "This Redis has no BF.* commands, so it cannot hold the filter '" + name + "'. Load the"
                                + " RedisBloom module, or use RedisBloomFilters.bitmap, which needs none.",
                        e);
            }
            throw e;
        }
    }

    void requireReservedFor(long capacity) {
        long reserved = state().firstCapacity();
        if (reserved != capacity) {
            throw new IllegalArgumentException("The filter '" + name + "' was reserved for " + reserved
                    + " keys, and was opened for " + capacity
                    + ". Open it by its name alone, choose another name, or delete it.");
        }
    }

    @Override
    public boolean add(Object key) {
        return addAll(Collections.singletonList(key))[0];
    }

    @Override
    public boolean mightContain(Object key) {
        return mightContainAll(Collections.singletonList(key))[0];
    }

    @Override
    public boolean[] addAll(Collection<?> keys) {
        return ask(ADD, keys);
    }

    @Override
    public boolean[] mightContainAll(Collection<?> keys) {
        return ask(CHECK, keys);
    }

    @Override
    public FilterInfo info() {
        State state = state();
        return new FilterInfo(state.capacity(), state.keys(), state.bytes(), state.estimateRate(errorRate));
    }

    @Override
    public void expire(Duration timeToLive) {
        run(EXPIRE, List.of(FilterScripts.millis(timeToLive)));
    }

    @Override
    public void delete() {
        scripts.run(DELETE, List.of(name));
    }

    private boolean[] ask(String script, Collection<?> keys) {
        List<Object> texts = texts(new ArrayList<>(keys));
        boolean[] answers = new boolean[texts.size()];
        for (int from = 0; from < answers.length; from += KEYS_PER_CALL) {
            int count = Math.min(KEYS_PER_CALL, answers.length - from);
            List<Object> reply = run(script, texts.subList(from, from + count));
            for (int i = 0; i < count; i++) {
                answers[from + i] = (Long) reply.get(1 + i) == 1;
            }
        }
        return answers;
    }

    /** Turns each key into bytes, or an object that prints as the text which the other filters take it for. */
    private static List<Object> texts(List<Object> keys) {
        // Refuses what the other filters refuse.
        KeyHashes.ofAll(keys);
        for (int i = 0; i < keys.size(); i++) {
            Object key = keys.get(i);
            if (key instanceof BigDecimal || key instanceof Double || key instanceof Float) {
                keys.set(
                        i,
                        key instanceof BigDecimal decimal
                                ? decimal.stripTrailingZeros().toPlainString()
                                : (Object) ((Number) key).longValue());
            } else if (key instanceof Enum<?> constant) {
                keys.set(i, constant.name());
            } else if (key instanceof Record || key instanceof List || key instanceof Object[]) {
                throw new IllegalArgumentException("The key at index " + i + " is composite, and so has no plain text"
                        + " for BF.* commands. Join its parts into a String, or use RedisBloomFilters.bitmap.");
            }
        }
        return keys;
    }

    private State state() {
        long[] info = run(INFO, List.of()).stream().mapToLong(Long.class::cast).toArray();
        return new State(info[0], info[1], info[2], info[3], info[4]);
    }

    private List<Object> run(String script, List<?> arguments) {
        List<Object> all = new ArrayList<>(List.of(keysSeen.get()));
        all.addAll(arguments);
        List<Object> reply = scripts.run(script, List.of(name), all.toArray());
        // Once lost it stays lost, even when a filter in its place has caught up.
        keysSeen.accumulateAndGet(reply.isEmpty() ? Long.MAX_VALUE : (Long) reply.get(0), Math::max);
        if (reply.isEmpty()) {
            throw new FilterLostException("The filter '" + name + "' is gone from Redis, or has lost keys: it expired,"
                    + " or was evicted, deleted or replaced. Open it again and add its keys.");
        }
        return reply;
    }

    /** What BF.INFO says. Each layer holds {@code expansion} times the keys of the one before. */
    private record State(long keys, long capacity, long bytes, long layers, long expansion) {

        long firstCapacity() {
            long shares = 1;
            for (int i = 1; i < layers; i++) {
                shares = shares * expansion + 1;
            }
            return capacity / shares;
        }

        /** The server does not tell the rate. RedisBloom halves it for each layer, and a full layer has half its bits set. */
        double estimateRate(double target) {
            double rate = 0;
            long left = keys;
            long room = firstCapacity();
            for (int i = 1; i <= layers && left > 0; i++, left -= room, room *= expansion) {
                double bitsPerKey = i - Math.log(target) / Math.log(2);
                rate += Math.pow(1 - Math.pow(0.5, (double) Math.min(left, room) / room), bitsPerKey);
            }
            return rate;
        }
    }
}
