package dev.bloomguard.internal.engine;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Counts a wrong rejection, and gives whoever looks for its cause something to go on. Only the listener sees the key. */
final class WrongRejections {

    private static final long LOG_INTERVAL = MINUTES.toNanos(1);

    private final Settings settings;
    private final Scheduler scheduler;
    private final Counters counters;
    private final Map<String, Long> loggedAt = new HashMap<>();

    WrongRejections(Settings settings, Scheduler scheduler, Counters counters) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.counters = counters;
    }

    void report(Finding finding) {
        counters.wrongRejections.increment();
        String finder = Objects.requireNonNullElse(finding.method, "the recheck of rejected keys");
        if (mayLog(finder)) {
            new GuardLog(settings.name())
                    .write(
                            Level.WARNING,
                            "lacked the key of a row that exists, which was found by " + finder
                                    + ". Something writes around"
                                    + " the guard, or its source does not see every row. This is logged once a minute");
        }
        scheduler.run(Lane.BACKGROUND, () -> settings.listener().found(settings.name(), finding.method, finding.keys));
    }

    private synchronized boolean mayLog(String finder) {
        Long last = loggedAt.get(finder);
        if (last != null && scheduler.now() - last < LOG_INTERVAL) {
            return false;
        }
        loggedAt.put(finder, scheduler.now());
        return true;
    }
}
