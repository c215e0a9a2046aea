package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.GuardMode;
import dev.bloomguard.sample.Instance.Answer;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the sample shows of its guard, over HTTP. */
class DemoTest {
    private final Instance sample = Instance.shared();

    @BeforeEach
    void awaitWarmUp() {
        sample.awaitRejecting();
    }

    @Test
    void oneFloodRunsAtATimeEndsOnTimeAndRestoresTheMode() {
        Map<String, Object> tooFast = Map.of("guarded", false, "keys", 1_000_000, "seconds", 2);

        assertThat(sample.post("/api/demo/floods", tooFast).status()).isEqualTo(202);
        assertThat(sample.post("/api/demo/floods", tooFast).status()).isEqualTo(409);

        await().atMost(Instance.PATIENCE)
                .until(() -> sample.get("/api/demo").body().at("/flood/stage").asText(), "DONE"::equals);
        assertThat(sample.get("/api/demo").body().at("/flood/lookups").asLong()).isBetween(1L, 999_999L);
        assertThat(sample.guard().status().mode()).isEqualTo(GuardMode.ENFORCE);
    }

    @ParameterizedTest
    @CsvSource({"1000001, 1, keys must", "0, 1, keys must", "1, 61, seconds must"})
    void floodPastItsBoundsIsRefused(int keys, int seconds, String message) {
        Answer answer = sample.post("/api/demo/floods", Map.of("guarded", true, "keys", keys, "seconds", seconds));

        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.text("detail")).startsWith(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"outside-rows", "trust"})
    void postThatIsNotJsonIsRefused(String route) {
        assertThat(sample.post("/api/demo/" + route).status()).isEqualTo(415);
    }

    @Test
    void actuatorShowsTheGuard() {
        assertThat(sample.page("/actuator/bloomguard")).contains("product-sku");
        assertThat(sample.page("/actuator/health")).contains("product-sku");
        assertThat(sample.page("/actuator/prometheus")).contains("bloomguard_lookups_total{name=\"product-sku\"");
    }
}
