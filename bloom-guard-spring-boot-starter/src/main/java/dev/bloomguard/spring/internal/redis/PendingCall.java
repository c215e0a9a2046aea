package dev.bloomguard.spring.internal.redis;

import dev.bloomguard.redis.internal.ScriptCall;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A call, with the future for its reply. That future is cancelled when the time of a guard's call runs out. */
record PendingCall(ScriptCall call, CompletableFuture<List<Object>> reply) {

    /** The key that chooses the node. */
    String key() {
        return call.keys().get(0);
    }

    boolean isOver() {
        return reply.isDone();
    }

    void fail(Throwable failure) {
        reply.completeExceptionally(failure);
    }
}
