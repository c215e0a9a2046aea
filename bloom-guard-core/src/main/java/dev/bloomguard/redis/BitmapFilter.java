package dev.bloomguard.redis;

import dev.bloomguard.filter.FilterInfo;
import dev.bloomguard.filter.internal.KeyHashes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** See {@link RedisBloomFilters#bitmap(org.redisson.api.RedissonClient, String, long, double)}. */
final class BitmapFilter implements BitmapBloomFilter {

    // All the calls in flight may reach one Redis together. These limits keep their sum to about 10 ms.
    private static final int CALLS_IN_FLIGHT = 8;
    private static final int ADDS_PER_CALL = 128;
    private static final int CHECKS_PER_CALL = 512;

    private final Shards shards;
    private final BitmapLayout layout;

    BitmapFilter(Shards shards) {
        this.shards = shards;
        this.layout = shards.layout();
    }

    @Override
    public boolean add(Object key) {
        return addHashes(KeyHashes.of(key))[0];
    }

    @Override
    public boolean mightContain(Object key) {
        return checkHashes(KeyHashes.of(key))[0];
    }

    @Override
    public boolean[] addAll(Collection<?> keys) {
        return addHashes(KeyHashes.ofAll(keys));
    }

    @Override
    public boolean[] mightContainAll(Collection<?> keys) {
        return checkHashes(KeyHashes.ofAll(keys));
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
        return shards.info();
    }

    @Override
    public void expire(Duration timeToLive) {
        shards.expire(FilterScripts.millis(timeToLive));
    }

    @Override
    public void delete() {
        shards.delete();
    }

    private void loadFrom(Consumer<Consumer<Object>> source) {
        shards.verify();
        Runtime heap = Runtime.getRuntime();
        BitmapLoad load = new BitmapLoad(shards, (heap.maxMemory() - heap.totalMemory() + heap.freeMemory()) / 2);
        source.accept(key -> load.add(KeyHashes.of(key)));
        load.finish();
    }

    private boolean[] addHashes(long... hashes) {
        return ask(hashes, ADDS_PER_CALL, shards::add, (hash, reply) -> (Long) reply == 1);
    }

    private boolean[] checkHashes(long... hashes) {
        return ask(
                hashes,
                CHECKS_PER_CALL,
                shards::read,
                (hash, reply) -> reply instanceof byte[] block && block.length > 0 && layout.hasBits(hash, block));
    }

    /** Groups take turns, and each has one call in flight at most, so that equal keys are added in their order. */
    private boolean[] ask(
            long[] hashes, int perCall, Function<long[], CompletableFuture<List<Object>>> send, Answer answer) {
        long[] order = order(hashes);
        Deque<Span> waiting = groups(order);
        Deque<Call> inFlight = new ArrayDeque<>();
        boolean[] answers = new boolean[hashes.length];
        while (!waiting.isEmpty() || !inFlight.isEmpty()) {
            while (!waiting.isEmpty() && inFlight.size() < CALLS_IN_FLIGHT) {
                Span span = waiting.remove();
                long[] some = new long[Math.min(perCall, span.to() - span.from())];
                Arrays.setAll(some, i -> hashes[(int) order[span.from() + i]]);
                inFlight.add(new Call(span, send.apply(some)));
            }
            Call call = inFlight.remove();
            int next = call.span().from();
            for (Object reply : FilterScripts.await(call.reply())) {
                int index = (int) order[next++];
                answers[index] = answer.of(hashes[index], reply);
            }
            if (next < call.span().to()) {
                waiting.add(new Span(next, call.span().to()));
            }
        }
        return answers;
    }

    /** Each key as its group (16 bits), shard (16) and index (32), sorted. */
    private long[] order(long[] hashes) {
        long[] order = new long[hashes.length];
        for (int i = 0; i < hashes.length; i++) {
            int shard = layout.shard(hashes[i]);
            order[i] = (long) ShardKeys.groupOf(shard) << 48 | (long) shard << 32 | i;
        }
        Arrays.sort(order);
        return order;
    }

    private static Deque<Span> groups(long[] order) {
        Deque<Span> groups = new ArrayDeque<>();
        for (int from = 0, to = 1; to <= order.length; to++) {
            if (to == order.length || order[to] >>> 48 != order[from] >>> 48) {
                groups.add(new Span(from, to));
                from = to;
            }
        }
        return groups;
    }

    /** The keys of one group that have no answer yet, as positions in the order. */
    private record Span(int from, int to) {}

    private record Call(Span span, CompletableFuture<List<Object>> reply) {}

    private interface Answer {
        boolean of(long hash, Object reply);
    }
}
