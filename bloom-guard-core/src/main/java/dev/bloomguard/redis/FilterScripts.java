package dev.bloomguard.redis;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** Runs a filter's Lua scripts for a caller who waits, and who gets the client's own exception if one fails. */
final class FilterScripts {

    private static final Duration MAX_TIME_TO_LIVE = Duration.ofDays(36_500);

    private final ScriptClient client;

    FilterScripts(ScriptClient client) {
        this.client = client;
    }

    CompletableFuture<List<Object>> start(Script script, List<String> keys, Object... arguments) {
        return client.start(script.call(keys, arguments));
    }

    List<Object> run(Script script, List<String> keys, Object... arguments) {
        return await(start(script, keys, arguments));
    }

    List<Object> run(ShardScript script, List<String> keys, Object... arguments) {
        return run(script.over(keys.size()), keys, arguments);
    }

    static <T> T await(CompletableFuture<T> reply) {
        try {
            return reply.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    /** The argument for PEXPIRE, which would take 0 as an order to delete. */
    static long millis(Duration timeToLive) {
        if (timeToLive.compareTo(Duration.ofMillis(1)) < 0 || timeToLive.compareTo(MAX_TIME_TO_LIVE) > 0) {
            throw new IllegalArgumentException("The time to live must be between 1 ms and 100 years, but is "
                    + timeToLive + ". To remove the filter now, call delete().");
        }
        return timeToLive.toMillis();
    }
}
