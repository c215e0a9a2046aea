package dev.bloomguard.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;

/** A real client whose pipelines are counted, and whose calls can be changed and delayed. */
final class WatchedClient implements ScriptClient {

    final AtomicLong pipelines = new AtomicLong();
    final AtomicLong calls = new AtomicLong();
    volatile long delayMillis;
    volatile UnaryOperator<ScriptCall> change = call -> call;

    private final ScriptClient real;

    WatchedClient(ScriptClient real) {
        this.real = real;
    }

    @Override
    public CompletableFuture<List<Object>> start(ScriptCall call) {
        return real.start(call);
    }

    @Override
    public List<CompletableFuture<List<Object>>> startAll(List<ScriptCall> pipeline, Duration timeOut) {
        pipelines.incrementAndGet();
        calls.addAndGet(pipeline.size());
        long delay = delayMillis;
        return real.startAll(pipeline.stream().map(change).toList(), timeOut).stream()
                .map(reply -> delay == 0
                        ? reply
                        : reply.thenApplyAsync(
                                fields -> fields,
                                CompletableFuture.delayedExecutor(delay, MILLISECONDS, Runnable::run)))
                .toList();
    }
}
