package dev.bloomguard.spring.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptFailure;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisPipelineException;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/** Runs scripts through Spring Data's own commands, which wait for the reply. */
final class BlockingCalls {

    private BlockingCalls() {}

    /** Sends the script's digest, and its text only if Redis does not know it yet. */
    static List<Object> run(RedisConnection connection, ScriptCall call) {
        RedisScriptingCommands scripts = connection.scriptingCommands();
        byte[][] values = PendingCall.keysAndArguments(call);
        int keys = call.keys().size();
        try {
            return requireNonNull(scripts.evalSha(call.script().sha1(), ReturnType.MULTI, keys, values));
        } catch (RuntimeException failure) {
            if (!ScriptFailure.isUnknownScript(failure)) {
                throw failure;
            }
            return requireNonNull(scripts.eval(call.script().text().getBytes(UTF_8), ReturnType.MULTI, keys, values));
        }
    }

    /** Completes a call with its reply or its failure, unless its time has run out. */
    static void complete(RedisConnection connection, PendingCall pending) {
        try {
            if (!pending.isOver()) {
                pending.reply().complete(run(connection, pending.call()));
            }
        } catch (RuntimeException failure) {
            pending.fail(failure);
        }
    }

    /** Completes the calls in one round trip. This needs Jedis, and a server that is not a Cluster. */
    @SuppressWarnings("unchecked")
    static void completeInPipeline(RedisConnection connection, List<PendingCall> batch) {
        List<Object> replies = pipeline(connection, batch);
        for (int i = 0; i < batch.size(); i++) {
            if (!(replies.get(i) instanceof Exception failure)) {
                batch.get(i).reply().complete((List<Object>) replies.get(i));
            } else if (ScriptFailure.isUnknownScript(failure)) {
                complete(connection, batch.get(i));
            } else {
                batch.get(i).fail(failure);
            }
        }
    }

    private static List<Object> pipeline(RedisConnection connection, List<PendingCall> batch) {
        connection.openPipeline();
        for (PendingCall pending : batch) {
            // Early versions of Spring Data Redis 3 refuse evalSha in a pipeline, but take the plain command.
            ScriptCall call = pending.call();
            Stream<byte[]> start = Stream.of(
                            call.script().sha1(), Integer.toString(call.keys().size()))
                    .map(word -> word.getBytes(UTF_8));
            connection.execute(
                    "EVALSHA",
                    Stream.concat(start, Arrays.stream(PendingCall.keysAndArguments(call)))
                            .toArray(byte[][]::new));
        }
        try {
            return connection.closePipeline();
        } catch (RedisPipelineException someFailed) {
            if (someFailed.getPipelineResult().size() != batch.size()) {
                throw someFailed;
            }
            return someFailed.getPipelineResult();
        }
    }
}
