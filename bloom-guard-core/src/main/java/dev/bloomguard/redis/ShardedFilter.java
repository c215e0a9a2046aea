package dev.bloomguard.redis;

import dev.bloomguard.filter.internal.KeyHashes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** What both kinds of bitmap filter share: a batch of keys is cut into short calls, each for one group of shards. */
abstract class ShardedFilter implements SharedBloomFilter {

    // All the calls in flight may reach one Redis together. These limits keep their sum to about 10 ms.
    private static final int CALLS_IN_FLIGHT = 8;
    private static final int ADDS_PER_CALL = 128;
    private static final int CHECKS_PER_CALL = 512;

    final Shards shards;
    final BitmapLayout layout;

    ShardedFilter(Shards shards) {
        this.shards = shards;
        this.layout = shards.layout();
    }

    /** Starts a script that {@link Shards#adding} has made, for keys of one group. */
    abstract CompletableFuture<List<Object>> startAdding(long[] hashes);

    /** Starts to find out whether each of these keys of one group may be present. */
    abstract CompletableFuture<boolean[]> startChecking(long[] hashes);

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
    public void expire(Duration timeToLive) {
        shards.expire(FilterScripts.millis(timeToLive));
    }

    @Override
    public void delete() {
        shards.delete();
    }

    private boolean[] addHashes(long... hashes) {
        return ask(hashes, ADDS_PER_CALL, some -> startAdding(some).thenApply(ShardedFilter::areNew));
    }

    private boolean[] checkHashes(long... hashes) {
        return ask(hashes, CHECKS_PER_CALL, this::startChecking);
    }

    private static boolean[] areNew(List<Object> reply) {
        boolean[] areNew = new boolean[reply.size()];
        for (int i = 0; i < areNew.length; i++) {
            areNew[i] = (Long) reply.get(i) == 1;
        }
        return areNew;
    }

    /** Groups take turns, and each has one call in flight at most, so that equal keys are added in their order. */
    private boolean[] ask(long[] hashes, int perCall, Function<long[], CompletableFuture<boolean[]>> send) {
        long[] order = order(hashes);
        Deque<Span> waiting = groups(order);
        Deque<Call> inFlight = new ArrayDeque<>();
        boolean[] answers = new boolean[hashes.length];
        while (!waiting.isEmpty() || !inFlight.isEmpty()) {
            while (!waiting.isEmpty() && inFlight.size() < CALLS_IN_FLIGHT && !hasReply(inFlight)) {
                Span span = waiting.remove();
                long[] some = new long[Math.min(perCall, span.to() - span.from())];
                Arrays.setAll(some, i -> hashes[(int) order[span.from() + i]]);
                inFlight.add(new Call(span, send.apply(some)));
            }
            Call call = inFlight.remove();
            int next = call.span().from();
            for (boolean answer : FilterScripts.await(call.reply())) {
                answers[(int) order[next++]] = answer;
            }
            if (next < call.span().to()) {
                waiting.add(new Span(next, call.span().to()));
            }
        }
        return answers;
    }

    /** A client that blocks replies at once. Reading that reply first ends a batch at its first failure. */
    private static boolean hasReply(Deque<Call> inFlight) {
        return !inFlight.isEmpty() && inFlight.element().reply().isDone();
    }

    /** Sorts the keys by group and shard. Each number holds a group (16 bits), a shard (16) and a key's index (32). */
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

    private record Call(Span span, CompletableFuture<boolean[]> reply) {}
}
