package dev.bloomguard.redis.internal;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Daemon threads for the steps in which a Redis client blocks. They end when idle, so nobody has to close them. */
public final class ClientThreads {

    private static final int IDLE_SECONDS = 10;

    private ClientThreads() {}

    public static Executor upTo(int threads, String name) {
        var pool = new ThreadPoolExecutor(
                threads, threads, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                    // A request's inheritable values, such as its tenant, must not stay with the thread.
                    Thread thread = new Thread(null, task, name, 0, false);
                    thread.setDaemon(true);
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
