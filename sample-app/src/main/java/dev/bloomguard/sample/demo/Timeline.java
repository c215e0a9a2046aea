package dev.bloomguard.sample.demo;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.bloomguard.sample.catalogue.Catalogue;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** The totals of the last half minute. The server keeps them, so that every tab draws the same chart at once. */
@Component
@EnableScheduling
class Timeline {
    private static final long STEP_MILLIS = 250;
    // The chart shows 30 seconds, and each rate looks back one second more.
    private static final long KEPT_MILLIS = 31_500;

    private final Catalogue catalogue;
    private final QueryCounter queries;
    private final FloodHistory floods;
    private final Deque<Totals> totals = new ArrayDeque<>();

    Timeline(Catalogue catalogue, QueryCounter queries, FloodHistory floods) {
        this.catalogue = catalogue;
        this.queries = queries;
        this.floods = floods;
    }

    record Totals(
            long millis,
            long lookups,
            long queries,
            long guardStatements,
            @Nullable RunningFlood flood) {}

    record RunningFlood(long number, boolean guarded) {}

    Totals now() {
        Flood flood = floods.running();
        QueryCounter.Counts sent = queries.counts();
        return new Totals(
                NANOSECONDS.toMillis(System.nanoTime()),
                catalogue.lookups(),
                sent.queries(),
                sent.guardStatements(),
                flood == null ? null : new RunningFlood(flood.number(), flood.guarded()));
    }

    @Scheduled(fixedDelay = STEP_MILLIS)
    synchronized void takeTotals() {
        Totals now = now();
        totals.add(now);
        totals.removeIf(old -> now.millis() - old.millis() > KEPT_MILLIS);
    }

    /** The oldest come first. */
    synchronized List<Totals> recent() {
        return List.copyOf(totals);
    }
}
