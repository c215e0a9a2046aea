package dev.bloomguard.spring.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bloomguard.redis.internal.ScriptCall;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A call for a guard, with the future for its reply. That future is cancelled when the call's time runs out. */
record PendingCall(ScriptCall call, CompletableFuture<List<Object>> reply) {

    /** The keys and then the arguments, as Redis takes them. */
    static byte[][] keysAndArguments(ScriptCall call) {
        return Stream.concat(call.keys().stream().map(key -> key.getBytes(UTF_8)), call.arguments().stream())
                .toArray(byte[][]::new);
    }

    /** The key that chooses the node. */
    String key() {
        return call.keys().get(0);
    }

    boolean isOver() {
        return reply.isDone();
    }

    int bytes() {
        return call.arguments().stream().mapToInt(argument -> argument.length).sum();
    }

    void fail(Throwable failure) {
        reply.completeExceptionally(failure);
    }
}
