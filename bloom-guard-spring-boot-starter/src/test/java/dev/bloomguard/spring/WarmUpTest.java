package dev.bloomguard.spring;

import static dev.bloomguard.spring.TestApp.guard;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.spring.internal.actuate.GuardActuatorAutoConfiguration;
import dev.bloomguard.spring.internal.actuate.GuardEndpoint;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.context.ConfigurableApplicationContext;

/** No table, however large or locked, stops the application or another guard. */
class WarmUpTest {

    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final MeterRegistry meters = new SimpleMeterRegistry();

    private static TestApp observed(KeySource source) {
        return TestApp.of().users(source).with(GuardActuatorAutoConfiguration.class);
    }

    private double scanFailures(ConfigurableApplicationContext app) {
        app.getBean(MeterBinder.class).bindTo(meters);
        return meters.get("bloomguard.scan.failures").functionCounter().count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"enforce", "shadow", "off"})
    void aTableThatHasOutgrownTheHeapShowsAndPasses(String mode) {
        KeySource huge = new KeySource() {
            @Override
            public void forEach(Consumer<Object> sink) {}

            @Override
            public OptionalLong count() {
                return OptionalLong.of(50_000_000_000L);
            }
        };
        try (var app = observed(huge).set("bloom-guard.defaults.mode=" + mode).start()) {
            assertThat(guard(app, "users").mightExist(9)).isTrue();
            assertThat(guard(app, "users").status().reason()).contains("raise -Xmx");
            assertThat(app.getBean(HealthIndicator.class).health().toString())
                    .startsWith("UP")
                    .contains("raise -Xmx");
            assertThat(scanFailures(app)).isPositive();
        }
    }

    @Test
    void aFailingRebuildShowsEverywhereWithoutItsKey() {
        AtomicReference<String> row = new AtomicReference<>("1");
        try (var app = observed(sink -> sink.accept(Long.parseLong(row.get()))).start()) {
            BloomGuard guard = guard(app, "users");
            assertThat(scanFailures(app)).isZero();

            row.set("a@example.com");
            assertThat(guard.rebuild()).failsWithin(PATIENCE);

            assertThat(guard.mightExist(9)).as("the old filter serves on").isFalse();
            assertThat(List.of(
                            guard.status().reason(),
                            app.getBean(HealthIndicator.class).health().toString(),
                            new GuardEndpoint(app.getBean(BloomGuards.class), true)
                                    .guards()
                                    .toString()))
                    .allSatisfy(shown -> assertThat(shown)
                            .contains("rebuild failed", "NumberFormatException")
                            .doesNotContain("example.com"));
            assertThat(scanFailures(app)).isPositive();
        }
    }

    @Test
    void aLockedTableHoldsUpNoOtherWarmUp() {
        CountDownLatch otherScans = new CountDownLatch(2);
        AtomicBoolean othersWentFirst = new AtomicBoolean();
        KeySource locked = sink -> othersWentFirst.set(otherScans.await(45, TimeUnit.SECONDS));
        try (var app = TestApp.of()
                .users(locked)
                .bean("blocking", KeySource.class, () -> sink -> otherScans.countDown())
                .bean("background", KeySource.class, () -> sink -> otherScans.countDown())
                .set(
                        "bloom-guard.guards.waited-for.key-source=blocking",
                        "bloom-guard.guards.later.key-source=background")
                .set("bloom-guard.guards.later.warm-up=background")
                .start()) {
            assertThat(othersWentFirst).isTrue();
            assertThat(guard(app, "waited-for").status().rejecting()).isTrue();
            await().atMost(PATIENCE).until(() -> guard(app, "later").status().rejecting());
        }
    }
}
