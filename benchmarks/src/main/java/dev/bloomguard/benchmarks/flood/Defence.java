package dev.bloomguard.benchmarks.flood;

import java.util.List;

/** A way to keep absent keys from the database, and the settings that give it to the sample. */
enum Defence {
    SHARING_NONE("`none`", "--bloom-guard.sharing=none"),
    SHARING_REDIS("`redis`", "--bloom-guard.sharing=redis", "--spring.profiles.active=redis"),
    SHARING_DATABASE("`database`", "--bloom-guard.sharing=database"),
    NO_GUARD("no guard", Defence.DISABLED),
    CACHED_NULLS("cached nulls", Defence.DISABLED, "--sample.cache-misses=true"),
    GUAVA("Guava aspect", Defence.DISABLED, "--hand-written=guava"),
    REDISSON("Redisson's filter", Defence.DISABLED, "--hand-written=redisson");

    private static final String DISABLED = "--bloom-guard.enabled=false";

    final String title;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<String> settings;

    Defence(String title, String... settings) {
        this.title = title;
        this.settings = List.of(settings);
    }
}
