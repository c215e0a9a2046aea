package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.spring.internal.source.InvalidQueryException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Builds the guards once the singletons exist, and starts their first scans after migrations and runners, before
 * readiness. A wrong query in the settings fails the start-up. A database that is down, or a table that is locked or has
 * outgrown the heap, delays it for a bounded time at most.
 */
public final class WarmUp implements SmartInitializingSingleton, ApplicationListener<ApplicationReadyEvent> {

    private static final Log LOG = LogFactory.getLog(WarmUp.class);
    private static final Duration PROBE_WAIT = Duration.ofSeconds(10);
    private static final Duration SCAN_WAIT = Duration.ofSeconds(60);

    /** A probe is twenty round trips or more, so with a distant database this number decides how long the start-up takes. */
    private static final int PROBE_THREADS = 8;

    /** Few scans run at a time, so those that readiness waits for go first. One that hangs holds the rest only so long. */
    private static final Duration HEAD_START = Duration.ofSeconds(2);

    private final GuardRegistry registry;
    private final Object context;

    public WarmUp(GuardRegistry registry, Object context) {
        this.registry = registry;
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        probe(registry.registered(), guard -> Executors.callable(guard.parts()::prepare));
        registry.announce();
    }

    @Override
    public void onApplicationEvent(ApplicationReadyEvent event) {
        // A child application's events reach its parent too.
        if (!context.equals(event.getApplicationContext())) {
            return;
        }
        List<RegisteredGuard> guards = registry.beginWarmUp();
        List<RegisteredGuard> blocking =
                guards.stream().filter(RegisteredGuard::blocksReadiness).toList();
        List<RegisteredGuard> others =
                guards.stream().filter(guard -> !guard.blocksReadiness()).toList();
        List<CompletableFuture<Void>> scans =
                blocking.stream().map(WarmUp::scan).toList();
        giveHeadStart(scans);
        for (RegisteredGuard guard : others) {
            var unused = scan(guard);
        }
        // Nobody waits for their scans, so wrong SQL has to be found in another way.
        probe(others, RegisteredGuard::sourceCheck);
        await(blocking, scans, SCAN_WAIT);
        guards.forEach(it -> LOG.info(
                "Guard '" + it.guard().name() + "' " + it.parts().diagnosis().way()));
    }

    private static void giveHeadStart(List<CompletableFuture<Void>> scans) {
        try {
            CompletableFuture.allOf(scans.toArray(CompletableFuture[]::new))
                    .get(HEAD_START.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException | TimeoutException notYet) {
            // The longer wait for these scans deals with both.
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private static CompletableFuture<Void> scan(RegisteredGuard guard) {
        return guard.guard().rebuild();
    }

    private static void probe(List<RegisteredGuard> guards, Function<RegisteredGuard, Callable<?>> probe) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("bloom-guard-probe-");
        threads.setDaemon(true);
        ExecutorService pool = Executors.newFixedThreadPool(PROBE_THREADS, threads);
        try {
            await(guards, guards.stream().map(probe).map(pool::submit).toList(), PROBE_WAIT);
        } finally {
            pool.shutdown();
        }
    }

    private static void await(List<RegisteredGuard> guards, List<? extends Future<?>> steps, Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        for (int i = 0; i < steps.size(); i++) {
            try {
                steps.get(i).get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (ExecutionException failed) {
                // The table of an inferred guard may be missing only because a migration runs in the background.
                if (guards.get(i).hasUsersSql()) {
                    failOnWrongSql(failed);
                }
            } catch (TimeoutException slow) {
                LOG.warn("Guard '" + guards.get(i).guard().name() + "' still waits for its source after "
                        + limit.toSeconds()
                        + " s. The start-up goes on, and its filter rejects nothing until it has scanned.");
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** The guard logs and retries every other failure, and shows it in its status. */
    private static void failOnWrongSql(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof InvalidQueryException invalid) {
                throw invalid;
            }
        }
    }
}
