package dev.bloomguard.redis;

import dev.bloomguard.redis.internal.ScriptClient;

/**
 * One client, and the ways to use it.
 *
 * @param bean what an application would have in its context
 */
record Connected(Object bean, ScriptClient scripts, SharedBloomFilters filters, Runnable shutDown)
        implements AutoCloseable {

    @Override
    public void close() {
        shutDown.run();
    }
}
