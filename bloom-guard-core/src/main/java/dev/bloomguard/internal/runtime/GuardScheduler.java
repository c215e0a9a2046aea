package dev.bloomguard.internal.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps track of one guard's tasks on the shared threads, so that closing that guard ends its tasks and no others. */
final class GuardScheduler implements Scheduler {

    private static final Logger LOG = System.getLogger("dev.bloomguard.BloomGuard");
    private static final long CLOSE_WAIT = SECONDS.toNanos(2);

    private final LongSupplier clock;
    private final ScheduledExecutorService timer;
    private final Map<Lane, Workers> workers;
    private final Map<Class<?>, Object> shared;
    private final Runnable onClose;
    private final @Nullable ClassLoader loader = Thread.currentThread().getContextClassLoader();

    // Guarded by this.
    private final List<Future<?>> planned = new ArrayList<>();
    private final Set<Thread> working = new HashSet<>();
    private boolean closed;

    GuardScheduler(
            LongSupplier clock,
            ScheduledExecutorService timer,
            Map<Lane, Workers> workers,
            Map<Class<?>, Object> shared,
            Runnable onClose) {
        this.clock = clock;
        this.timer = timer;
        this.workers = workers;
        this.shared = shared;
        this.onClose = onClose;
    }

    @Override
    public long now() {
        return clock.getAsLong();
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

    @Override
    public <T> T shared(Class<T> type, Supplier<T> create) {
        return type.cast(shared.computeIfAbsent(type, absent -> create.get()));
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
        onClose.run();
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
