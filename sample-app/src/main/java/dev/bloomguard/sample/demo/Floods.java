package dev.bloomguard.sample.demo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.sample.catalogue.Catalogue;
import dev.bloomguard.sample.demo.Flood.Stage;
import dev.bloomguard.sample.demo.QueryCounter.Counts;
import jakarta.annotation.PreDestroy;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Looks up SKUs that do not exist, each one once, so that no cache can help. One flood runs at a time. Its lookups come
 * in waves from many threads, as a web server's do, which is what lets the guard serve many of them with one statement.
 */
@Component
class Floods {
    private static final Logger log = LoggerFactory.getLogger(Floods.class);
    private static final int MOST_CALLERS = 50;
    private static final int LEAST_WAVES_A_SECOND = 10;
    private static final long PROGRESS_MILLIS = 250;
    // The last keys are due just before the end, and a sleep may overshoot it.
    private static final long GRACE_NANOS = MILLISECONDS.toNanos(200);

    private final ExecutorService threads = Executors.newCachedThreadPool(task -> new Thread(task, "flood"));
    // Threads are told to stop and not interrupted, because an interrupt makes H2 close its file.
    private final CountDownLatch shutdown = new CountDownLatch(1);
    private final Catalogue catalogue;
    private final QueryCounter queries;
    private final FloodHistory history;

    Floods(Catalogue catalogue, QueryCounter queries, FloodHistory history) {
        this.catalogue = catalogue;
        this.queries = queries;
        this.history = history;
    }

    /** Spreads the keys evenly over the seconds. If the database cannot keep up, the flood still ends on time. */
    record Plan(
            @NotNull Boolean guarded,
            @Min(1) @Max(1_000_000) int keys,
            @Min(1) @Max(60) int seconds) {

        int callers() {
            return Math.max(1, Math.min(MOST_CALLERS, keys / (seconds * LEAST_WAVES_A_SECOND)));
        }

        long nanos() {
            return SECONDS.toNanos(seconds);
        }

        /** The time from the start of the flood to the wave that holds this key. */
        long nanosUntil(int key) {
            return nanos() * (key - key % callers()) / keys;
        }
    }

    /** Returns false if a flood is running already. */
    synchronized boolean start(Plan plan, BloomGuard guard) {
        if (history.running() != null) {
            return false;
        }
        Flood flood = history.begin(plan.guarded(), guard.status().careful(), plan.keys());
        threads.execute(new Run(plan, guard, flood));
        return true;
    }

    @PreDestroy
    void stop() throws InterruptedException {
        shutdown.countDown();
        threads.shutdown();
        if (!threads.awaitTermination(5, SECONDS)) {
            threads.shutdownNow();
        }
    }

    private final class Run implements Runnable {
        private final Plan plan;
        private final BloomGuard guard;
        private final Flood flood;
        private final String prefix = "ABSENT-" + UUID.randomUUID().toString().substring(0, 8) + "-";
        private final long start = System.nanoTime();
        private final Counts before = queries.counts();
        private final LongAdder lookups = new LongAdder();
        private final CountDownLatch callers;
        private volatile Stage end = Stage.DONE;

        Run(Plan plan, BloomGuard guard, Flood flood) {
            this.plan = plan;
            this.guard = guard;
            this.flood = flood;
            this.callers = new CountDownLatch(plan.callers());
        }

        @Override
        public void run() {
            GuardMode usualMode = guard.status().mode();
            guard.mode(plan.guarded() ? GuardMode.ENFORCE : GuardMode.OFF);
            try {
                IntStream.range(0, plan.callers()).forEach(caller -> threads.execute(() -> lookUpFrom(caller)));
                while (!callers.await(PROGRESS_MILLIS, MILLISECONDS)) {
                    report(Stage.RUNNING);
                }
            } catch (InterruptedException | RejectedExecutionException stopping) {
                end = Stage.INTERRUPTED;
            } finally {
                guard.mode(usualMode);
                report(end);
            }
        }

        private void lookUpFrom(int firstKey) {
            try {
                for (int key = firstKey; key < plan.keys() && awaitTurn(key); key += plan.callers()) {
                    lookups.increment();
                    catalogue.find(prefix + key);
                }
            } catch (InterruptedException stopping) {
                end = Stage.INTERRUPTED;
            } catch (RuntimeException e) {
                if (end == Stage.DONE) {
                    end = Stage.FAILED;
                    log.warn("The flood failed", e);
                }
            } finally {
                callers.countDown();
            }
        }

        /** Returns false if the flood is over by the time that this key is due. */
        private boolean awaitTurn(int key) throws InterruptedException {
            if (shutdown.await(start + plan.nanosUntil(key) - System.nanoTime(), NANOSECONDS)) {
                end = Stage.INTERRUPTED;
            }
            return end == Stage.DONE && System.nanoTime() - start < plan.nanos() + GRACE_NANOS;
        }

        private void report(Stage stage) {
            // The queries are read first, so that none is counted without its lookup.
            Counts sent = queries.counts().since(before);
            history.update(flood.at(stage, lookups.sum(), sent.queries(), sent.guardStatements()));
        }
    }
}
