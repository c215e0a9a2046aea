package dev.bloomguard.internal.runtime;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * The clock, the timer and the workers of an application's guards. However many guards there are, it has one timer thread
 * and the few threads that each {@link Lane} permits, plus one for each task that is blocked. Threads start on demand, and
 * end when they are idle, so a runtime needs no closing.
 */
public final class GuardRuntime {

    private static final Duration IDLE_LIFE = Duration.ofSeconds(10);
    private static final Duration IDLE_LIFE_WITHOUT_GUARDS = Duration.ofMillis(20);
    private static final GuardRuntime OF_PROCESS = new GuardRuntime();

    private final long origin = System.nanoTime();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, threads("bloom-guard-timer"));
    private final Map<Lane, Workers> workers = new EnumMap<>(Lane.class);
    private final List<ThreadPoolExecutor> pools = new ArrayList<>(List.of(timer));
    private final Map<Class<?>, Object> shared = new ConcurrentHashMap<>();
    private int openSchedulers;

    public GuardRuntime() {
        for (Lane lane : Lane.values()) {
            ThreadPoolExecutor pool = new ThreadPoolExecutor(
                    0, Integer.MAX_VALUE, 1, SECONDS, new SynchronousQueue<>(), threads(lane.threadName));
            pools.add(pool);
            workers.put(lane, new Workers(lane, pool, timer));
        }
        countSchedulers(0);
        timer.allowCoreThreadTimeOut(true);
        timer.setRemoveOnCancelPolicy(true);
    }

    /** The runtime of the guards that were given none. */
    public static GuardRuntime ofProcess() {
        return OF_PROCESS;
    }

    /** Makes daemon threads that keep nothing of the thread that happens to start them, such as its tenant. */
    public static ThreadFactory threads(String name) {
        return task -> {
            Thread thread = new Thread(null, task, name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(GuardRuntime.class.getClassLoader());
            return thread;
        };
    }

    /** A pool of at most so many such threads. They end when idle, so nobody has to close it. */
    public static ThreadPoolExecutor pool(int size, String name) {
        var pool = new ThreadPoolExecutor(
                size, size, IDLE_LIFE.toSeconds(), SECONDS, new LinkedBlockingQueue<>(), threads(name));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** A scheduler for one guard, whose tasks run with the context class loader of the calling thread. */
    public Scheduler newScheduler() {
        countSchedulers(1);
        return new GuardScheduler(() -> System.nanoTime() - origin, timer, workers, shared, () -> countSchedulers(-1));
    }

    /** When the last guard closes, the threads end at once, so that none outlives its application. */
    private synchronized void countSchedulers(int change) {
        openSchedulers += change;
        Duration idleLife = openSchedulers == 0 ? IDLE_LIFE_WITHOUT_GUARDS : IDLE_LIFE;
        pools.forEach(pool -> pool.setKeepAliveTime(idleLife.toNanos(), NANOSECONDS));
    }
}
