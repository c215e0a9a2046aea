package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Cache;
import dev.bloomguard.sample.catalogue.Product;
import dev.bloomguard.sample.catalogue.ProductRepository;
import dev.bloomguard.testservers.Postgres;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCache;

/** The whole job at full size: a million rows on PostgreSQL, at the default error rate of 0.1%. */
class PostgresTest {
    private static final int ROWS = 1_000_000;
    private static final int BATCH = 1_000;

    private static Instance sample;

    @BeforeAll
    static void start() {
        sample = Instance.on(
                Postgres.shared().newDatabase(),
                "spring.profiles.active=postgres",
                // Only the filter is on trial here, so no lookup should wait for a read of the key log.
                "bloom-guard.sharing=none",
                "bloom-guard.defaults.log.install=false",
                // With misses cached, a rejection that got as far as the cache would show there.
                "sample.cache-misses=true",
                // The audit's queries would blur the count of false positives.
                "bloom-guard.defaults.audit.one-in=0");
        sample.awaitRejecting();
    }

    @AfterAll
    static void stop() {
        if (sample != null) {
            sample.close();
        }
    }

    @Test
    void everyPresentKeyIsReturned() {
        ProductRepository products = sample.bean(ProductRepository.class);
        long openBefore = sample.guard().status().open();

        for (int first = 1; first <= ROWS; first += BATCH) {
            List<String> skus = IntStream.range(first, first + BATCH)
                    .mapToObj(n -> "SKU-" + n)
                    .toList();
            // The SKUs are unique, so as many rows as keys means a row for each key.
            assertThat(products.findBySkuIn(skus)).hasSize(BATCH);
        }
        new Random(1)
                .ints(2_000, 1, ROWS + 1)
                .mapToObj(n -> "SKU-" + n)
                .forEach(sku ->
                        assertThat(products.findBySku(sku)).map(Product::getSku).hasValue(sku));

        assertThat(sample.guard().status().open())
                .as("lookups that the filter did not decide")
                .isEqualTo(openBefore);
    }

    @Test
    void absentKeysReachNeitherCacheNorDatabaseBeyondTheErrorRate() {
        ProductRepository products = sample.bean(ProductRepository.class);
        Cache<Object, Object> cache = cache();
        cache.invalidateAll();
        long cacheRequestsBefore = cache.stats().requestCount();
        long connectionsBefore = borrowedConnections();
        long rejectedBefore = sample.guard().status().rejected();

        long queries = sample.queriesDuring(() -> assertThat(IntStream.rangeClosed(ROWS + 1, 2 * ROWS)
                        .noneMatch(n -> products.findBySku("SKU-" + n).isPresent()))
                .isTrue());

        // The error rate allows 1,000 on average; a filter's seed is random, so add five standard deviations.
        assertThat(queries).isLessThanOrEqualTo(1_000 + 5 * 32);
        assertThat(sample.guard().status().rejected() - rejectedBefore).isEqualTo(ROWS - queries);
        assertThat(borrowedConnections() - connectionsBefore).isEqualTo(queries);
        assertThat(cache.stats().requestCount() - cacheRequestsBefore).isEqualTo(queries);
        assertThat(cache.asMap()).hasSize((int) queries);
    }

    @Test
    void guardHoldsAtMostThreeBytesAKey() {
        assertThat(sample.guard().status().bytes()).isBetween((long) ROWS, 3L * ROWS);
    }

    @Test
    void addingAProductDropsItsCachedMiss() {
        sample.guard().add("LATE-1"); // Now it passes, like a false positive.
        assertThat(sample.get("/api/products/LATE-1").status()).isEqualTo(404);
        assertThat(cache().asMap()).containsKey("LATE-1");

        sample.post("/api/products", Map.of("sku", "late-1", "name", "Late", "price", 1));

        assertThat(sample.get("/api/products/LATE-1").status()).isEqualTo(200);
    }

    private static Cache<Object, Object> cache() {
        return ((CaffeineCache) sample.bean(CacheManager.class).getCache("products")).getNativeCache();
    }

    private static long borrowedConnections() {
        return sample.bean(MeterRegistry.class)
                .get("hikaricp.connections.acquire")
                .timer()
                .count();
    }
}
