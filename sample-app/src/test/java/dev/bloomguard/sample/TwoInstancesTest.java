package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.GuardMode;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The redis profile: two instances on one PostgreSQL and one Redis. */
class TwoInstancesTest {
    @AutoClose
    private static RedisServer redis;

    private static Instance first;
    private static Instance second;

    @BeforeAll
    static void start() {
        Database database = Postgres.shared().newDatabase();
        redis = RedisServer.start();
        String[] settings = {
            "spring.profiles.active=postgres,redis",
            "sample.redis=" + redis.address(),
            "sample.products=1000",
            "management.endpoint.bloomguard.access=unrestricted"
        };
        first = Instance.on(database, settings);
        second = Instance.on(database, settings);
        first.awaitRejecting();
        second.awaitRejecting();
    }

    @AfterAll
    static void stopBeforeRedis() {
        Stream.of(first, second).filter(Objects::nonNull).forEach(Instance::close);
    }

    @Test
    void secondStartGeneratesNoProducts() {
        // Even an insert that fails takes an id.
        String unusedIds = "select last_value - (select count(*) from product) from product_id_seq";

        assertThat(second.bean(JdbcClient.class)
                        .sql(unusedIds)
                        .query(Long.class)
                        .single())
                .isZero();
        assertThat(second.get("/api/products/SKU-1000").status()).isEqualTo(200);
    }

    @Test
    void productAddedOnOneIsFoundOnTheOtherAtOnce() {
        for (int n = 0; n < 40; n++) {
            Instance writer = n % 2 == 0 ? first : second;
            Instance reader = n % 2 == 0 ? second : first;
            String sku = "NEW-" + n;
            assertThat(reader.get("/api/products/" + sku).status()).isEqualTo(404);

            assertThat(writer.post("/api/products", Map.of("sku", sku, "name", "New", "price", 1))
                            .status())
                    .isEqualTo(201);

            assertThat(reader.get("/api/products/" + sku).status()).isEqualTo(200);
        }
        assertThat(List.of(first, second))
                .allSatisfy(instance -> assertThat(instance.guard().status().rejected()
                                + instance.guard().status().confirmed())
                        .isPositive());
    }

    @Test
    void oneRequestSwitchesBothInstancesUntilItIsCleared() {
        String route = "/actuator/bloomguard/product-sku/mode-everywhere";
        assertThat(first.post(route, Map.of("mode", "of")).status()).isEqualTo(400);

        assertThat(first.post(route, Map.of("mode", "off")).text("mode")).isEqualTo("off");
        await().atMost(Instance.PATIENCE).until(() -> second.guard().status().mode() == GuardMode.OFF);

        assertThat(second.post(route).status()).isEqualTo(400);
        assertThat(second.post(route, Map.of("mod", "off")).status()).isEqualTo(400);
        assertThat(second.guard().status().mode()).isEqualTo(GuardMode.OFF);

        assertThat(second.post(route, Map.of("mode", "configured")).text("mode"))
                .isEqualTo("enforce");
        first.awaitRejecting();
        second.awaitRejecting();
    }

    @Test
    void aRebuildNeedsNoBody() {
        String route = "/actuator/bloomguard/product-sku/rebuild";

        assertThat(first.post(route).status()).isEqualTo(202);
        assertThat(first.post(route, Map.of()).status()).isEqualTo(202);
    }

    @Test
    void urlSeenByOneIsNeverNewToTheOtherEvenIfRedisLosesIt() {
        first.post("/api/urls", Map.of("urls", List.of("/a")));

        assertThat(second.post("/api/urls", Map.of("urls", List.of("/a", "/b"))).body())
                .hasToString("{\"urls\":[\"/b\"]}");

        redis.cli("KEYS", "*urls*").lines().forEach(key -> redis.cli("DEL", key));
        assertThat(second.post("/api/urls", Map.of("urls", List.of("/a"))).status())
                .isEqualTo(503);
    }

    @Test
    void nameRegisteredOnOneIsTakenOnTheOther() {
        first.post("/api/user-names", Map.of("name", "admin"));

        assertThat(second.get("/api/user-names?name=admin").text("free")).isEqualTo("false");
        assertThat(second.get("/api/user-names?name=other").text("free")).isEqualTo("true");
    }

    @Test
    void visitorsAreCountedTogetherInAFilterThatExpires() {
        assertThat(first.post("/api/visitors", Map.of("visitor", "a")).text("firstToday"))
                .isEqualTo("true");
        assertThat(second.post("/api/visitors", Map.of("visitor", "a")).text("firstToday"))
                .isEqualTo("false");
        assertThat(second.post("/api/visitors", Map.of("visitor", "b")).text("firstToday"))
                .isEqualTo("true");

        assertThat(first.get("/api/visitors").text("count")).isEqualTo("2");
        assertThat(redis.cli("KEYS", "*visitors*").lines())
                .isNotEmpty()
                .allSatisfy(key -> assertThat(Long.parseLong(redis.cli("TTL", key)))
                        .isBetween(1L, Duration.ofDays(2).toSeconds()));
    }
}
