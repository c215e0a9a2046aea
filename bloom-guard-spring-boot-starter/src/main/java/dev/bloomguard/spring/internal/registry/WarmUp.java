package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.filter.internal.FilterTooLargeException;
import dev.bloomguard.spring.internal.jdbc.InvalidQueryException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * Builds the guards once the singletons exist, and starts their first scans after migrations and runners, before
 * readiness. A mistake in a guard's settings fails the start-up; a database that is down delays it for a bounded time.
 */
public final class WarmUp implements SmartInitializingSingleton, ApplicationListener<ApplicationReadyEvent> {

    private static final Log LOG = LogFactory.getLog(WarmUp.class);
    private static final Duration PROBE_WAIT = Duration.ofSeconds(10);
    private static final Duration SCAN_WAIT = Duration.ofSeconds(60);

    private final GuardRegistry registry;
    private final Object context;
    private final SimpleAsyncTaskExecutor probes = new SimpleAsyncTaskExecutor("bloom-guard-probe-");

    public WarmUp(GuardRegistry registry, Object context) {
        this.registry = registry;
        this.context = context;
        probes.setDaemon(true);
    }

    @Override
    public void afterSingletonsInstantiated() {
        await(registry.registered(), guard -> probes.submit(guard.access()::prepare), PROBE_WAIT);
    }

    @Override
    public void onApplicationEvent(ApplicationReadyEvent event) {
        // A child application's events reach its parent too.
        if (!context.equals(event.getApplicationContext())) {
            return;
        }
        List<RegisteredGuard> guards = registry.beginWarmUp();
        List<RegisteredGuard> background =
                guards.stream().filter(guard -> !guard.blocksReadiness()).toList();
        await(background, guard -> probes.submit(guard.sourceCheck()), PROBE_WAIT);
        // Scans run one at a time, so those that readiness waits for go first.
        await(guards.stream().filter(RegisteredGuard::blocksReadiness).toList(), WarmUp::scan, SCAN_WAIT);
        for (RegisteredGuard guard : background) {
            var unused = scan(guard);
        }
    }

    private static CompletableFuture<Void> scan(RegisteredGuard guard) {
        return guard.guard().rebuild();
    }

    private static void await(
            List<RegisteredGuard> guards, Function<RegisteredGuard, Future<?>> start, Duration limit) {
        long deadline = System.nanoTime() + limit.toNanos();
        List<Future<?>> steps = guards.stream().map(start).toList();
        for (int i = 0; i < steps.size(); i++) {
            String name = guards.get(i).guard().name();
            try {
                steps.get(i).get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (ExecutionException failed) {
                failOnMistake(name, failed);
            } catch (TimeoutException slow) {
                LOG.warn("Guard '" + name + "' still waits for its source after " + limit.toSeconds()
                        + " s. The start-up goes on, and the guard passes every key until it has scanned.");
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** The guard logs and retries every other failure. */
    private static void failOnMistake(String name, Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof InvalidQueryException invalid) {
                throw invalid;
            }
            if (cause instanceof FilterTooLargeException) {
                throw new IllegalStateException("Guard '" + name + "': " + cause.getMessage(), cause);
            }
        }
    }
}
