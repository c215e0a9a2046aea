package dev.bloomguard.redis.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.internal.runtime.GuardRuntime;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.redisson.api.BatchOptions;
import org.redisson.api.RBatch;
import org.redisson.api.RFuture;
import org.redisson.api.RScript;
import org.redisson.api.RScriptAsync;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.OptionalOptions;
import org.redisson.client.codec.ByteArrayCodec;

/** Runs scripts through Redisson 3.27 or later, whatever the client's codec and read mode. */
public final class RedissonScriptClient implements ScriptClient {

    /** Redisson 3 calls this reply MULTI, and Redisson 4 calls it LIST. */
    private static final RScript.ReturnType LIST = Arrays.stream(RScript.ReturnType.values())
            .filter(type -> type.name().equals("LIST") || type.name().equals("MULTI"))
            .findFirst()
            .orElseThrow();

    /** A script that only reads is sent as a write too, since only writes are sure to go to the primary. */
    private static final RScript.Mode ON_PRIMARY = RScript.Mode.READ_WRITE;

    private static final Duration APART_AFTER_FAILURE = Duration.ofSeconds(10);

    private final RedissonClient redisson;
    private final RScript patientScripts;

    /** A lazy client connects on the thread of its first call. So until Redis has answered, calls start on this one. */
    private final Executor connector = GuardRuntime.pool(1, "bloom-guard-redis-connect");

    private volatile boolean connected;
    private volatile long apartUntil = System.nanoTime();

    /** Throws {@link IllegalStateException} if the Redisson on the classpath is too old. */
    public RedissonScriptClient(RedissonClient redisson) {
        RedissonVersion.requireSupported();
        this.redisson = redisson;
        this.patientScripts = redisson.getScript(ByteArrayCodec.INSTANCE);
    }

    /** Guards whose clients are equal share a pipeline. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RedissonScriptClient client && redisson.equals(client.redisson);
    }

    @Override
    public int hashCode() {
        return redisson.hashCode();
    }

    @Override
    public CompletableFuture<List<Object>> start(ScriptCall call) {
        return eval(patientScripts, call);
    }

    @Override
    public List<CompletableFuture<List<Object>>> startAll(List<ScriptCall> calls, Duration timeOut) {
        return (connected ? send(calls, timeOut) : connectAndSend(calls, timeOut))
                .stream()
                        .map(reply -> notingFailure(ScriptFailure.within(timeOut, reply)))
                        .toList();
    }

    private CompletableFuture<List<Object>> notingFailure(CompletableFuture<List<Object>> reply) {
        var unused = reply.whenComplete((answer, failure) -> {
            if (failure != null) {
                apartUntil = System.nanoTime() + APART_AFTER_FAILURE.toNanos();
            }
        });
        return reply;
    }

    private List<CompletableFuture<List<Object>>> connectAndSend(List<ScriptCall> calls, Duration timeOut) {
        // A task whose future has timed out in the queue is not run.
        var sent = CompletableFuture.supplyAsync(() -> send(calls, timeOut), connector)
                .orTimeout(timeOut.toMillis(), MILLISECONDS);
        return IntStream.range(0, calls.size())
                .mapToObj(i -> sent.thenCompose(replies -> replies.get(i)).thenApply(reply -> {
                    connected = true;
                    return reply;
                }))
                .toList();
    }

    /**
     * The calls go as one pipeline for each node. But when one node of a batch fails, Redisson fails the calls that still
     * wait for the other nodes. So for a while after a failure, the calls to a Cluster go side by side instead.
     */
    private List<CompletableFuture<List<Object>>> send(List<ScriptCall> calls, Duration timeOut) {
        try {
            // By default Redisson waits 21 s for a frozen server, and sends the script five times.
            RScript scripts = redisson.getScript(OptionalOptions.defaults()
                    .codec(ByteArrayCodec.INSTANCE)
                    .timeout(timeOut)
                    .retryAttempts(0));
            return calls.size() == 1 || (redisson.getConfig().isClusterConfig() && System.nanoTime() - apartUntil < 0)
                    ? calls.stream().map(call -> eval(scripts, call)).toList()
                    : pipeline(calls, timeOut, scripts);
        } catch (RuntimeException failure) {
            return calls.stream()
                    .map(call -> CompletableFuture.<List<Object>>failedFuture(failure))
                    .toList();
        }
    }

    private List<CompletableFuture<List<Object>>> pipeline(List<ScriptCall> calls, Duration timeOut, RScript alone) {
        RBatch batch = redisson.createBatch(BatchOptions.defaults()
                .responseTimeout(timeOut.toMillis(), MILLISECONDS)
                .retryAttempts(0));
        RScriptAsync scripts = batch.getScript(ByteArrayCodec.INSTANCE);
        boolean byDigest = redisson.getConfig().isUseScriptCache();
        List<CompletableFuture<List<Object>>> replies = calls.stream()
                .map(call -> byDigest ? evalByDigest(scripts, call, alone) : eval(scripts, call))
                .toList();
        // Each call's own future tells of a failure.
        var unused = batch.executeAsync();
        return replies;
    }

    /**
     * A batch could load its scripts by itself, but would wait for that as long as the client's defaults say. So a call
     * that Redis did not run for want of its script is sent alone, which loads the script.
     */
    private static CompletableFuture<List<Object>> evalByDigest(RScriptAsync batch, ScriptCall call, RScript alone) {
        RFuture<List<Object>> reply = batch.evalShaAsync(
                call.keys().get(0),
                ON_PRIMARY,
                call.script().sha1(),
                LIST,
                List.copyOf(call.keys()),
                call.arguments().toArray());
        return reply.toCompletableFuture()
                .exceptionallyCompose(failure -> ScriptFailure.isUnknownScript(failure)
                        ? eval(alone, call)
                        : CompletableFuture.failedFuture(failure));
    }

    private static CompletableFuture<List<Object>> eval(RScriptAsync scripts, ScriptCall call) {
        RFuture<List<Object>> reply = scripts.evalAsync(
                call.keys().get(0),
                ON_PRIMARY,
                call.script().text(),
                LIST,
                List.copyOf(call.keys()),
                call.arguments().toArray());
        return reply.toCompletableFuture();
    }
}
