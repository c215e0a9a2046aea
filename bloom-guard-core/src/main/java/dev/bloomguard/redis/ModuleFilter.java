package dev.bloomguard.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.filter.FilterInfo;
import dev.bloomguard.filter.internal.KeyHashes;
import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptClient;
import dev.bloomguard.redis.internal.ScriptFailure;
import java.math.BigDecimal;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/*
 * On their own the commands hide a loss: BF.EXISTS answers 0 for a missing filter, and any client's BF.ADD makes a new
 * one in its place. The server gives a filter no identity, so each command runs in a script that first compares the
 * filter with what this object has seen of it. A filter's count of keys never falls, its capacity changes only when it
 * gains a layer, and a key that it once had stays. One that breaks any of these rules is not the same filter.
 */
/** See {@link SharedBloomFilters#redisBloom(String, long, double)}. */
final class ModuleFilter extends RedisFilter {

    private static final int KEYS_PER_CALL = 1_000;

    /** The witness travels with every call, so a long key is not chosen. */
    private static final int MAX_WITNESS_BYTES = 512;

    private static final Pattern UNKNOWN_COMMAND = Pattern.compile("(?i)unknown (redis )?command");

    /**
     * Starts a script. Servers differ in the fields of BF.INFO, in their order, and in the type of their names. The
     * reply is empty if the filter is lost. Otherwise it starts with the counts of keys and layers and the capacity.
     * The script's own arguments begin at {@code ARGV[5]}.
     */
    private static final String CHECKED = """
            local fields, info = redis.pcall('BF.INFO', KEYS[1]), {}
            if fields.err then
              return (fields.err:find('WRONGTYPE') or redis.call('EXISTS', KEYS[1]) == 0) and {} or fields
            end
            for i = 1, #fields, 2 do info[fields[i].ok or fields[i]] = tonumber(fields[i + 1] or '') end
            local keys, layers, capacity = info['Number of items inserted'], info['Number of filters'], info['Capacity']
            if keys < tonumber(ARGV[1]) or layers < tonumber(ARGV[2])
                or layers == tonumber(ARGV[2]) and capacity ~= tonumber(ARGV[3])
                or ARGV[4] ~= '' and redis.call('BF.EXISTS', KEYS[1], ARGV[4]) == 0 then
              return {}
            end
            """;

    private static final int CHECKED_FIELDS = 3;

    /** Redis would cut a fraction down to a whole number, so the error rate goes as text. */
    private static final Script INFO = new Script(CHECKED + """
            return {keys, layers, capacity, info['Size'], info['Expansion rate'] or 0, tostring(info['Error rate'] or 0)}
            """);

    private static final Script RESERVE = new Script("""
            local reserved = redis.pcall('BF.RESERVE', KEYS[1], ARGV[6], ARGV[5])
            if reserved.err and redis.call('EXISTS', KEYS[1]) == 0 then return reserved end
            """ + INFO.text());

    private static final Script CHECK = new Script(
            CHECKED + "return {keys, layers, capacity, unpack(redis.call('BF.MEXISTS', KEYS[1], unpack(ARGV, 5)))}");

    /** A full filter that may not grow answers with an error for each key, which Lua does not raise. */
    private static final Script ADD = new Script(CHECKED + """
            local added = redis.call('BF.MADD', KEYS[1], unpack(ARGV, 5))
            for _, new in ipairs(added) do
              if type(new) == 'table' then return redis.error_reply(new.err or new.ok) end
              keys = keys + new
            end
            return {keys, layers, capacity, unpack(added)}
            """);

    private static final Script EXPIRE =
            new Script(CHECKED + "return {keys, layers, capacity, redis.call('PEXPIRE', KEYS[1], ARGV[5])}");

    private static final Script DELETE = new Script("if redis.call('EXISTS', KEYS[1]) == 0 then return {0, 0, 0} end\n"
            + CHECKED + "return {keys, layers, capacity, redis.call('DEL', KEYS[1])}");

    private final ScriptClient client;
    private final String name;
    private final double errorRate;
    private final AtomicReference<Seen> seen = new AtomicReference<>(new Seen(0, 0, 0));

    /** A key that the filter has had, or no bytes if none is known yet. */
    private volatile byte[] witness = {};

    ModuleFilter(ScriptClient client, String name, long capacity, double errorRate) {
        this.client = client;
        this.name = name;
        this.errorRate = errorRate;
        try {
            run(RESERVE, List.of(capacity, BigDecimal.valueOf(errorRate).toPlainString()));
        } catch (FilterLostException e) {
            throw new IllegalStateException(
                    "The Redis key '" + name + "' holds something that is not a Bloom filter. Choose another name.");
        } catch (RuntimeException e) {
            if (UNKNOWN_COMMAND.matcher(ScriptFailure.reason(e)).find()) {
                throw new IllegalStateException(
                        "This Redis has no BF.* commands, so it cannot hold the filter '" + name + "'. Load the"
                                + " RedisBloom module, or use RedisBloomFilters.bitmap, which needs none.",
                        e);
            }
            throw e;
        }
    }

    void requireReservedFor(long capacity) {
        ModuleInfo info = moduleInfo();
        if (!info.mayBeReservedFor(capacity)) {
            throw new IllegalArgumentException("The filter '" + name + "' was reserved for " + info.firstCapacity()
                    + " keys, and was opened for " + capacity
                    + ". Open it by its name alone, choose another name, or delete it.");
        }
    }

    @Override
    CompletableFuture<boolean[]> startAdding(Collection<?> keys, boolean mayBlock) {
        return ask(ADD, keys, mayBlock);
    }

    @Override
    CompletableFuture<boolean[]> startChecking(Collection<?> keys, boolean mayBlock) {
        return ask(CHECK, keys, mayBlock);
    }

    @Override
    public FilterInfo info() {
        ModuleInfo info = moduleInfo();
        return new FilterInfo(info.capacity(), info.keys(), info.bytes(), info.estimateRate(errorRate));
    }

    @Override
    void expireAfter(long millis) {
        run(EXPIRE, List.of(millis));
    }

    @Override
    public void delete() {
        run(DELETE, List.of());
        seen.set(Seen.LOST);
    }

    private CompletableFuture<boolean[]> ask(Script script, Collection<?> keys, boolean mayBlock) {
        List<?> snapshot = new ArrayList<>(keys);
        // Refuses what the other filters refuse.
        KeyHashes.ofAll(snapshot);
        List<byte[]> texts = IntStream.range(0, snapshot.size())
                .mapToObj(i -> text(snapshot.get(i), i))
                .toList();
        IntBuffer all = IntBuffer.wrap(IntStream.range(0, texts.size()).toArray());
        Batch batch = new Batch(List.of(all), KEYS_PER_CALL, indexes -> {
            List<byte[]> some = texts.subList(indexes[0], indexes[0] + indexes.length);
            return start(script, some, mayBlock).thenApply(reply -> read(reply, some));
        });
        return batch.start();
    }

    /** Reads the answers for these keys, and takes one that the filter has as the witness. */
    private boolean[] read(List<Object> reply, List<byte[]> keys) {
        boolean[] answers = Batch.answersIn(reply.subList(CHECKED_FIELDS, reply.size()));
        IntStream.range(0, answers.length)
                .filter(i -> answers[i] && keys.get(i).length > 0 && keys.get(i).length <= MAX_WITNESS_BYTES)
                .findFirst()
                .ifPresent(i -> witness = keys.get(i));
        return answers;
    }

    /** The bytes of a key, or of the text which the other filters take it for. */
    private static byte[] text(Object key, int index) {
        if (key instanceof byte[] bytes) {
            return bytes.clone();
        }
        String text = key.toString();
        if (key instanceof BigDecimal decimal) {
            text = decimal.stripTrailingZeros().toPlainString();
        } else if (key instanceof Double || key instanceof Float) {
            text = Long.toString(((Number) key).longValue());
        } else if (key instanceof Enum<?> constant) {
            text = constant.name();
        } else if (key instanceof Record || key instanceof List || key instanceof Object[]) {
            throw new IllegalArgumentException("The key at index " + index + " is composite, and so has no plain text"
                    + " for BF.* commands. Join its parts into a String, or use RedisBloomFilters.bitmap.");
        }
        return text.getBytes(UTF_8);
    }

    private ModuleInfo moduleInfo() {
        List<Object> reply = run(INFO, List.of());
        return new ModuleInfo(
                (Long) reply.get(0),
                (Long) reply.get(1),
                (Long) reply.get(2),
                (Long) reply.get(3),
                (Long) reply.get(4),
                Double.parseDouble(new String((byte[]) reply.get(5), UTF_8)));
    }

    private List<Object> run(Script script, List<?> arguments) {
        return await(start(script, arguments, true));
    }

    private CompletableFuture<List<Object>> start(Script script, List<?> arguments, boolean mayBlock) {
        Seen before = requireNonNull(seen.get());
        List<Object> all = new ArrayList<>(List.of(before.keys(), before.layers(), before.capacity(), witness));
        all.addAll(arguments);
        return client.startForFilter(script.call(List.of(name), all.toArray()), mayBlock)
                .thenApply(this::afterTheCheck);
    }

    private List<Object> afterTheCheck(List<Object> reply) {
        if (reply.isEmpty()) {
            seen.set(Seen.LOST);
            throw new FilterLostException("The filter '" + name + "' is gone from Redis, or has lost keys: it expired,"
                    + " or was evicted, deleted or replaced. Open it again and add its keys.");
        }
        seen.accumulateAndGet(new Seen((Long) reply.get(0), (Long) reply.get(1), (Long) reply.get(2)), Seen::most);
        return reply;
    }

    /** The most that this object has seen of the filter. */
    private record Seen(long keys, long layers, long capacity) {

        /** No filter has this many keys. So a lost filter stays lost, even when one in its place has caught up. */
        static final Seen LOST = new Seen(Long.MAX_VALUE, 0, 0);

        Seen most(Seen other) {
            return new Seen(
                    Math.max(keys, other.keys), Math.max(layers, other.layers), Math.max(capacity, other.capacity));
        }
    }
}
