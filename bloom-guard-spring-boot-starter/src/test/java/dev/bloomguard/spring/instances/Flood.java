package dev.bloomguard.spring.instances;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Threads that look up distinct absent keys, each about once a millisecond. */
final class Flood implements AutoCloseable {

    private static final long MILLISECOND = 1_000_000;
    private static final AtomicLong KEYS = new AtomicLong(-1_000_000_000);

    private final List<CompletableFuture<Void>> threads = new ArrayList<>();
    private final AtomicLong lookups = new AtomicLong();
    private volatile boolean stopped;

    private Flood(Instance instance, int threadCount, Runnable betweenLookups) {
        Runnable flood = () -> {
            while (!stopped) {
                if (instance.orders().exists(KEYS.decrementAndGet())) {
                    throw new AssertionError("An absent key was found.");
                }
                lookups.incrementAndGet();
                betweenLookups.run();
            }
        };
        for (int i = 0; i < threadCount; i++) {
            threads.add(CompletableFuture.runAsync(flood, task -> new Thread(task).start()));
        }
    }

    /** 64 threads that rest between their lookups. */
    static Flood on(Instance instance) {
        return new Flood(instance, 64, () -> LockSupport.parkNanos(MILLISECOND));
    }

    /** 200 threads that compute between their lookups, and so saturate the processor. */
    static Flood ofBusyThreads(Instance instance) {
        return new Flood(instance, 200, () -> {
            long until = System.nanoTime() + MILLISECOND;
            while (System.nanoTime() < until) {
                Thread.onSpinWait();
            }
        });
    }

    long lookups() {
        return lookups.get();
    }

    /** Throws if any lookup has failed. */
    @Override
    public void close() {
        stopped = true;
        threads.forEach(CompletableFuture::join);
    }
}
