package dev.bloomguard.redis.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * All that this library needs of a Redis client: it runs Lua scripts. Each client library has one adapter.
 *
 * <p>A script always runs on the primary that holds its first key, because a replica may lack what was just written. It
 * returns a flat list, whose numbers arrive as {@code Long} and whose strings arrive as {@code byte[]}. A future may
 * complete on one of the client's I/O threads, so what is chained to it must not block.
 */
public interface ScriptClient {

    /**
     * Starts a call for a filter. The time-outs, retries and exceptions are those of the application's client.
     *
     * @param mayBlock whether the caller is going to wait anyway, so that the adapter may run the call on its thread
     */
    CompletableFuture<List<Object>> startForFilter(ScriptCall call, boolean mayBlock);

    /**
     * Starts a call for a guard, and returns at once. The future completes within the time-out, and fails only with a
     * {@link ScriptFailure}. A call is not tried again, but one that has timed out may still run, and a client that loses
     * its connection may send a call twice.
     */
    CompletableFuture<List<Object>> startForGuard(ScriptCall call, Duration timeOut);
}
