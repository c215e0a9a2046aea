package dev.bloomguard.benchmarks.setup;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import java.time.Duration;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;

/** A way to keep absent keys from the database. All but ours run with the starter disabled. */
public enum Defence {
    DEFAULT("default (`database`)", "bloom-guard.sharing=auto"),
    LOG("`log`", "bloom-guard.sharing=log", "bloom-guard.defaults.log.install=true"),
    LOG_WITH_LAG(
            "`log`, lag of 100 ms",
            "bloom-guard.sharing=log",
            "bloom-guard.defaults.log.install=true",
            "bloom-guard.defaults.log.lag=100ms"),
    REDIS("`redis`", "bloom-guard.sharing=redis"),
    NONE("`none`", "bloom-guard.sharing=none"),
    REDISSON("Redisson's filter", Defence.DISABLED),
    GUAVA("Guava aspect", Defence.DISABLED),
    CACHED_NULLS("cached nulls", Defence.DISABLED, "sample.cache-misses=true"),
    NO_GUARD("no guard", Defence.DISABLED);

    private static final String DISABLED = "bloom-guard.enabled=false";
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(20);

    public final String title;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> settings;

    Defence(String title, String... settings) {
        this.title = title;
        this.settings = List.of(settings);
    }

    public boolean isOurs() {
        return !settings.contains(DISABLED);
    }

    public boolean usesRedis() {
        return this == REDIS || this == REDISSON;
    }

    /** The arguments of a Boot application that has this defence on that database. */
    public List<String> arguments(Database database, List<String> moreSettings) {
        List<String> connection = List.of(
                "spring.datasource.url=" + database.url(),
                "spring.datasource.username=" + database.user(),
                "spring.datasource.password=" + database.password());
        return Stream.of(settings, connection, moreSettings)
                .flatMap(List::stream)
                .map(setting -> "--" + setting)
                .toList();
    }

    /**
     * Waits until each guard has scanned, and answers an absent key in this defence's way. Otherwise a guard that has fallen
     * back to confirming would be measured under the wrong name. If one never does, this closes the application and throws.
     */
    public void awaitGuards(ConfigurableApplicationContext application) {
        if (!isOurs()) {
            return;
        }
        long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
        for (BloomGuard guard : application.getBean(BloomGuards.class).all()) {
            while (!answers(guard)) {
                if (System.nanoTime() - deadline > 0) {
                    String reason = guard.status().reason();
                    application.close();
                    throw new IllegalStateException("Guard '" + guard.name() + "' does not answer as " + title
                            + " should. Its status is: " + reason);
                }
                Callers.sleep(Duration.ofMillis(20));
            }
        }
    }

    private boolean answers(BloomGuard guard) {
        ToLongFunction<GuardStatus> answered = this == DEFAULT ? GuardStatus::confirmed : GuardStatus::rejected;
        GuardStatus before = guard.status();
        long answeredBefore = answered.applyAsLong(before);
        return before.scans() > 0
                && !guard.mightExist("ABSENT-" + System.nanoTime())
                && answered.applyAsLong(guard.status()) > answeredBefore;
    }
}
