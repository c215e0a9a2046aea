package dev.bloomguard.spring.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptFailure;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import java.util.List;
import java.util.concurrent.CancellationException;

/** Sends calls through Lettuce's own commands, which do not wait, so that a dead node holds no thread. */
final class LettuceCalls {

    private static final Script PROBE = new Script("return {}");

    private final RedisScriptingAsyncCommands<byte[], byte[]> commands;
    private final SilentKeys silent;

    @SuppressWarnings("unchecked")
    LettuceCalls(Object nativeConnection, SilentKeys silent) {
        this.commands = (RedisScriptingAsyncCommands<byte[], byte[]>) nativeConnection;
        this.silent = silent;
    }

    void send(PendingCall pending) {
        if (!silent.holdBack(pending, () -> probe(pending.key()))) {
            send(pending, true);
        }
    }

    private void send(PendingCall pending, boolean byDigest) {
        RedisFuture<List<Object>> command = eval(pending.call(), byDigest);
        var unused = pending.reply().whenComplete((reply, failure) -> {
            if (failure instanceof CancellationException) {
                // Lettuce would otherwise send it after a reconnection, however late.
                command.cancel(false);
                silent.add(pending.key());
            }
        });
        command.whenComplete((reply, failure) -> {
            if (failure == null) {
                pending.reply().complete(reply);
            } else if (byDigest && ScriptFailure.isUnknownScript(failure) && !pending.isOver()) {
                send(pending, false);
            } else {
                pending.fail(failure);
            }
        });
    }

    /** Any end of the probe but a time-out lets calls go again, so that they report what is wrong now. */
    private void probe(String key) {
        eval(PROBE.call(List.of(key)), false).whenComplete((reply, failure) -> {
            if (!(failure instanceof RedisCommandTimeoutException)) {
                silent.release(key);
            }
        });
    }

    private RedisFuture<List<Object>> eval(ScriptCall call, boolean byDigest) {
        byte[][] keys = call.keys().stream().map(key -> key.getBytes(UTF_8)).toArray(byte[][]::new);
        byte[][] arguments = call.arguments().toArray(byte[][]::new);
        return byDigest
                ? commands.evalsha(call.script().sha1(), ScriptOutputType.MULTI, keys, arguments)
                : commands.eval(call.script().text().getBytes(UTF_8), ScriptOutputType.MULTI, keys, arguments);
    }
}
