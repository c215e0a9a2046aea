package dev.bloomguard.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;

/** A real client whose calls for guards are counted, and can be changed and delayed. */
final class WatchedClient implements ScriptClient {

    final AtomicLong calls = new AtomicLong();
    volatile long delayMillis;
    volatile UnaryOperator<ScriptCall> change = call -> call;

    private final ScriptClient real;

    WatchedClient(ScriptClient real) {
        this.real = real;
    }

    @Override
    public CompletableFuture<List<Object>> startForFilter(ScriptCall call, boolean mayBlock) {
        return real.startForFilter(call, mayBlock);
    }

    @Override
    public CompletableFuture<List<Object>> startForGuard(ScriptCall call, Duration timeOut) {
        calls.incrementAndGet();
        long delay = delayMillis;
        CompletableFuture<List<Object>> reply = real.startForGuard(change.apply(call), timeOut);
        return delay == 0
                ? reply
                : reply.thenApplyAsync(
                        fields -> fields, CompletableFuture.delayedExecutor(delay, MILLISECONDS, Runnable::run));
    }
}
