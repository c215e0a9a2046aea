package dev.bloomguard.sample.demo;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.sample.catalogue.Catalogue;
import jakarta.annotation.PreDestroy;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Looks up SKUs that do not exist, each one once, so that no cache can help. One flood runs at a time. */
@Component
class Floods {
    private static final Logger log = LoggerFactory.getLogger(Floods.class);
    // The last keys are due just before the end, and a sleep may overshoot it.
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final ExecutorService thread = Executors.newSingleThreadExecutor(task -> new Thread(task, "flood"));
    private final Catalogue catalogue;
    private final QueryCounter queries;
    private volatile @Nullable Progress latest;

    Floods(Catalogue catalogue, QueryCounter queries) {
        this.catalogue = catalogue;
        this.queries = queries;
    }

    /** Spreads the keys evenly over the seconds. If the database cannot keep up, the flood still ends on time. */
    record Plan(
            @NotNull Boolean guarded,
            @Min(1) @Max(1_000_000) int keys,
            @Min(1) @Max(60) int seconds) {}

    enum Stage {
        RUNNING,
        DONE,
        FAILED
    }

    /** The queries are all that this instance sent during the flood. */
    record Progress(long number, boolean guarded, Stage stage, long lookups, long queries) {
        Progress at(Stage stage, long lookups, long queries) {
            return new Progress(number, guarded, stage, lookups, queries);
        }
    }

    /** Returns false if a flood is running already. */
    synchronized boolean start(Plan plan, BloomGuard guard) {
        Progress previous = latest;
        if (previous != null && previous.stage() == Stage.RUNNING) {
            return false;
        }
        Progress flood =
                new Progress(previous == null ? 1 : previous.number() + 1, plan.guarded(), Stage.RUNNING, 0, 0);
        latest = flood;
        thread.execute(() -> run(plan, guard, flood));
        return true;
    }

    @Nullable
    Progress latest() {
        return latest;
    }

    private void run(Plan plan, BloomGuard guard, Progress flood) {
        GuardMode usualMode = guard.status().mode();
        guard.mode(plan.guarded() ? GuardMode.ENFORCE : GuardMode.OFF);
        String prefix = "ABSENT-" + UUID.randomUUID().toString().substring(0, 8) + "-";
        long queriesBefore = queries.count();
        long duration = TimeUnit.SECONDS.toNanos(plan.seconds());
        long start = System.nanoTime();
        long lookups = 0;
        Stage end = Stage.FAILED;
        try {
            while (lookups < plan.keys() && System.nanoTime() - start < duration + GRACE_NANOS) {
                TimeUnit.NANOSECONDS.sleep(start + duration * lookups / plan.keys() - System.nanoTime());
                catalogue.find(prefix + lookups++);
                latest = flood.at(Stage.RUNNING, lookups, queries.count() - queriesBefore);
            }
            end = Stage.DONE;
        } catch (InterruptedException shutdown) {
            Thread.currentThread().interrupt();
        } catch (RuntimeException e) {
            log.warn("The flood failed", e);
        } finally {
            guard.mode(usualMode);
            latest = flood.at(end, lookups, queries.count() - queriesBefore);
        }
    }

    @PreDestroy
    void stop() {
        thread.shutdownNow();
    }
}
