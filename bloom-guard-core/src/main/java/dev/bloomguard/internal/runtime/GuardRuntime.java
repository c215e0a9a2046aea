package dev.bloomguard.internal.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The clock, the timer and the workers of an application's guards. However many guards there are, it has one timer thread
 * and the few threads that each {@link Lane} permits, plus one for each task that is blocked. Threads start on demand, and
 * end when they are idle, so a runtime needs no closing.
 */
public final class GuardRuntime {

    private static final Duration IDLE_LIFE = Duration.ofSeconds(10);
    private static final Duration IDLE_LIFE_WITHOUT_GUARDS = Duration.ofMillis(20);
    private static final Logger LOG = System.getLogger("dev.bloomguard.BloomGuard");
    private static final long CLOSE_WAIT = SECONDS.toNanos(2);
    private static final GuardRuntime OF_PROCESS = new GuardRuntime();

    private final long origin = System.nanoTime();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, threads("bloom-guard-timer"));
    private final Map<Lane, Workers> workers = new EnumMap<>(Lane.class);
    private final List<ThreadPoolExecutor> pools = new ArrayList<>(List.of(timer));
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
        return new GuardScheduler();
    }

    /** When the last guard closes, the threads end at once, so that none outlives its application. */
    private synchronized void countSchedulers(int change) {
        openSchedulers += change;
        Duration idleLife = openSchedulers == 0 ? IDLE_LIFE_WITHOUT_GUARDS : IDLE_LIFE;
        pools.forEach(pool -> pool.setKeepAliveTime(idleLife.toNanos(), NANOSECONDS));
    }

    /** Keeps track of one guard's tasks on the shared threads, so that closing that guard ends its tasks and no others. */
    private final class GuardScheduler implements Scheduler {

        private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

        // Guarded by this.
        private final List<Future<?>> planned = new ArrayList<>();
        private final Set<Thread> working = new HashSet<>();
        private boolean closed;

        @Override
        public long now() {
            return System.nanoTime() - origin;
        }

        @Override
        public synchronized Future<?> after(long delay, Runnable task) {
            if (closed) {
                return new CompletableFuture<>();
            }
            planned.removeIf(Future::isDone);
            Future<?> future = timer.schedule(() -> runLogged(task), delay, NANOSECONDS);
            planned.add(future);
            return future;
        }

        @Override
        public void run(Lane lane, Runnable task, LongSupplier progress) {
            requireNonNull(workers.get(lane)).submit(() -> runUnlessClosed(task), progress);
        }

        private void runUnlessClosed(Runnable task) {
            Thread thread = Thread.currentThread();
            synchronized (this) {
                if (closed) {
                    return;
                }
                working.add(thread);
            }
            runLogged(task);
            synchronized (this) {
                working.remove(thread);
                notifyAll();
            }
            // An interrupt that was meant for this task must not reach the next guard's.
            Thread.interrupted();
        }

        private void runLogged(Runnable task) {
            Thread thread = Thread.currentThread();
            ClassLoader before = thread.getContextClassLoader();
            thread.setContextClassLoader(loader);
            try {
                task.run();
            } catch (Throwable unexpected) {
                // Only the class, because a message may quote a key.
                LOG.log(
                        Level.ERROR,
                        "A task of a guard failed with " + unexpected.getClass().getName());
            } finally {
                thread.setContextClassLoader(before);
            }
        }

        @Override
        public void close() {
            synchronized (this) {
                if (closed) {
                    return;
                }
                closed = true;
                planned.forEach(future -> future.cancel(false));
                working.remove(Thread.currentThread());
                working.forEach(Thread::interrupt);
                awaitTasks();
            }
            countSchedulers(-1);
        }

        private synchronized void awaitTasks() {
            long deadline = now() + CLOSE_WAIT;
            try {
                while (!working.isEmpty() && now() < deadline) {
                    NANOSECONDS.timedWait(this, deadline - now());
                }
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
