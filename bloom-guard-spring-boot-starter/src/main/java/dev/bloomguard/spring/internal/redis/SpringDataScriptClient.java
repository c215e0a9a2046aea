package dev.bloomguard.spring.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptClient;
import dev.bloomguard.redis.internal.ScriptFailure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/**
 * Runs scripts through Spring Data Redis, on the application's own connections.
 *
 * <p>Spring Data's commands block and have no time-out for a single call, and even getting a connection may block. So
 * unless its caller may block, a call is sent by one of a few threads. With Jedis that thread waits for the reply, and
 * with Lettuce it does not. While a frozen server holds all the threads, the calls of guards time out unsent. So with Jedis
 * on a Cluster each primary has threads of its own, and a frozen one holds up only the calls for its keys.
 */
public final class SpringDataScriptClient implements ScriptClient {

    /** For each node. That leaves the application five of the eight connections that a Jedis pool has by default. */
    private static final int THREADS = 3;

    private static final int MOST_WAITING = 10_000;

    private final RedisConnectionFactory factory;
    private final SlotOwners slots;
    private final Map<String, ThreadPoolExecutor> sendersByNode = new ConcurrentHashMap<>();
    private final Executor closer = GuardRuntime.pool(1, "bloom-guard-redis-close");
    private final SilentKeys silent = new SilentKeys(this::enqueue);

    public SpringDataScriptClient(RedisConnectionFactory factory) {
        this.factory = factory;
        this.slots = new SlotOwners(factory);
    }

    @Override
    public CompletableFuture<List<Object>> startForFilter(ScriptCall call, boolean mayBlock) {
        if (mayBlock) {
            try (RedisConnection connection = factory.getConnection()) {
                return CompletableFuture.completedFuture(run(connection, call));
            }
        }
        PendingCall pending = new PendingCall(call, new CompletableFuture<>());
        enqueue(pending);
        return pending.reply().exceptionallyCompose(failure -> CompletableFuture.failedFuture(inSpringsTerms(failure)));
    }

    @Override
    public CompletableFuture<List<Object>> startForGuard(ScriptCall call, Duration timeOut) {
        PendingCall pending = new PendingCall(call, new CompletableFuture<>());
        enqueue(pending);
        return ScriptFailure.within(timeOut, pending.reply());
    }

    private void enqueue(PendingCall pending) {
        ThreadPoolExecutor senders = sendersByNode.computeIfAbsent(
                slots.ownerOf(pending.key()), node -> GuardRuntime.pool(THREADS, "bloom-guard-redis"));
        if (senders.getQueue().size() >= MOST_WAITING) {
            pending.fail(
                    new DataAccessResourceFailureException(
                            MOST_WAITING
                                    + " calls are waiting for Redis already, because it does not answer or cannot keep up. Start fewer calls at once, with more keys in each."));
            return;
        }
        Runnable send = () -> send(pending);
        senders.execute(send);
        var unused = pending.reply().whenComplete((reply, failure) -> {
            if (pending.reply().isCancelled()) {
                senders.remove(send);
            }
        });
    }

    private void send(PendingCall pending) {
        try {
            sendAndClose(factory.getConnection(), pending);
        } catch (RuntimeException | Error failure) {
            pending.fail(failure);
        }
    }

    private void sendAndClose(RedisConnection connection, PendingCall pending) {
        List<Object> reply;
        boolean inUse = false;
        try {
            // The name tells the client without loading a class of the other one, and through a factory's wrappers.
            Object client = connection.getNativeConnection();
            if (client.getClass().getName().startsWith("io.lettuce.")) {
                new LettuceCalls(client, silent).send(pending);
                // Closing a connection that is not shared blocks, so it must not happen on Lettuce's event loop.
                var unused = pending.reply().whenCompleteAsync((answer, failure) -> connection.close(), closer);
                inUse = true;
                return;
            }
            if (connection instanceof RedisClusterConnection) {
                slots.refreshIfDue();
            }
            reply = run(connection, pending.call());
        } finally {
            if (!inUse) {
                connection.close();
            }
        }
        // This runs whatever is chained to the reply, which must not keep a connection from the pool.
        pending.reply().complete(reply);
    }

    /** Sends the script's digest, and its text only if Redis does not know it yet. It waits for the reply. */
    private static List<Object> run(RedisConnection connection, ScriptCall call) {
        RedisScriptingCommands scripts = connection.scriptingCommands();
        int keys = call.keys().size();
        byte[][] values = Stream.concat(call.keys().stream().map(key -> key.getBytes(UTF_8)), call.arguments().stream())
                .toArray(byte[][]::new);
        try {
            return requireNonNull(scripts.evalSha(call.script().sha1(), ReturnType.MULTI, keys, values));
        } catch (RuntimeException failure) {
            if (!ScriptFailure.isUnknownScript(failure)) {
                throw failure;
            }
            return requireNonNull(scripts.eval(call.script().text().getBytes(UTF_8), ReturnType.MULTI, keys, values));
        }
    }

    /** Lettuce's own commands fail with its own exceptions. */
    private Throwable inSpringsTerms(Throwable failure) {
        Throwable translated =
                failure instanceof RuntimeException own ? factory.translateExceptionIfPossible(own) : null;
        return translated != null ? translated : failure;
    }
}
