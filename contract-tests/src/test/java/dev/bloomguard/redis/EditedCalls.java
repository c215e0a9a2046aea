package dev.bloomguard.redis;

import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.redis.internal.ScriptClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** Lets a test see or change each call on its way to Redis. */
record EditedCalls(ScriptClient client, UnaryOperator<ScriptCall> edit) implements ScriptClient {

    static SharedBloomFilters filters(ScriptClient client, UnaryOperator<ScriptCall> edit) {
        return SharedBloomFilters.through(new EditedCalls(client, edit));
    }

    @Override
    public CompletableFuture<List<Object>> startForFilter(ScriptCall call, boolean mayBlock) {
        return client.startForFilter(edit.apply(call), mayBlock);
    }

    @Override
    public CompletableFuture<List<Object>> startForGuard(ScriptCall call, Duration timeOut) {
        return client.startForGuard(edit.apply(call), timeOut);
    }
}
