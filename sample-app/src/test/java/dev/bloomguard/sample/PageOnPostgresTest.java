package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.testservers.Postgres;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The page under the postgres profile, with misses cached. */
class PageOnPostgresTest extends PageContract {

    @BeforeAll
    void startOnPostgres() {
        start(Postgres.shared().newDatabase(), "spring.profiles.active=postgres", "sample.cache-misses=true");
    }

    @Test
    void cachedMissIsNotCreditedToTheFilter() {
        sample.guard().add("GONE-1"); // Now it passes, like a false positive.

        assertThat(lookUp("gone-1")).startsWith("No product has this SKU.\nAnswered by a query.");
        assertThat(lookUp("gone-1")).startsWith("No product has this SKU.\nAnswered by the cache.");
    }
}
