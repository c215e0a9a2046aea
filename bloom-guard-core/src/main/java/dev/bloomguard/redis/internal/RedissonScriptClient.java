package dev.bloomguard.redis.internal;

import dev.bloomguard.internal.runtime.GuardRuntime;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.redisson.api.RFuture;
import org.redisson.api.RScript;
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

    private final RedissonClient redisson;
    private final RScript patientScripts;

    /** A lazy client connects on the thread of its first call. So until Redis has answered, calls start on this one. */
    private final Executor connector = GuardRuntime.pool(1, "bloom-guard-redis-connect");

    private volatile boolean connected;

    /** Throws {@link IllegalStateException} if the Redisson on the classpath is too old. */
    public RedissonScriptClient(RedissonClient redisson) {
        RedissonVersion.requireSupported();
        this.redisson = redisson;
        this.patientScripts = redisson.getScript(ByteArrayCodec.INSTANCE);
    }

    @Override
    public CompletableFuture<List<Object>> startForFilter(ScriptCall call, boolean mayBlock) {
        return eval(patientScripts, call);
    }

    @Override
    public CompletableFuture<List<Object>> startForGuard(ScriptCall call, Duration timeOut) {
        CompletableFuture<List<Object>> reply = connected
                ? sendOnce(call, timeOut)
                : CompletableFuture.completedFuture(call).thenComposeAsync(it -> sendOnce(it, timeOut), connector);
        var unused = reply.thenRun(() -> connected = true);
        return ScriptFailure.within(timeOut, reply);
    }

    /** By default Redisson waits 21 s for a frozen server, and sends the script five times. */
    private CompletableFuture<List<Object>> sendOnce(ScriptCall call, Duration timeOut) {
        try {
            OptionalOptions once = OptionalOptions.defaults()
                    .codec(ByteArrayCodec.INSTANCE)
                    .timeout(timeOut)
                    .retryAttempts(0);
            return eval(redisson.getScript(once), call);
        } catch (RuntimeException failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    private static CompletableFuture<List<Object>> eval(RScript scripts, ScriptCall call) {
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
