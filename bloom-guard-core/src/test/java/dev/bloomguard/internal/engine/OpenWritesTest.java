package dev.bloomguard.internal.engine;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.internal.Write;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OpenWritesTest {

    private final ScriptedSharing redis = new ScriptedSharing();
    private final ManualGuard users =
            ManualGuard.warm(builder -> builder.sharing(redis).overlap(ofSeconds(2)));

    @Test
    void keysOfAnOpenWriteAreSentAgainWithinEachOverlapUntilItEnds() {
        try (Write write = users.guard.writes().begin()) {
            write.add(700);
            write.share().run();
            for (int overlap = 0; overlap < 10; overlap++) {
                redis.announced.clear();
                users.time.advance(ofMillis(1_600));
                assertThat(redis.announced).contains(List.of(hash(700)));
            }
        }

        redis.announced.clear();
        users.time.advance(ofMinutes(1));
        assertThat(redis.announced).isEmpty();
    }

    @Test
    void keysGoOutEarlyAFewTimesEachOnceAndTheCommitWaitsOnce() {
        try (Write write = users.guard.writes().begin()) {
            for (int key = 0; key < 10_000; key++) {
                write.add(key);
                write.sendEarly();
            }
            assertThat(redis.announced).hasSize(4);
            write.share().run();
        }

        assertThat(redis.announced.stream().flatMap(List::stream).toList())
                .isEqualTo(IntStream.range(0, 10_000).mapToObj(this::hash).toList());
        assertThat(users.guard.status().writerWaits()).isEqualTo(1);
    }

    private long hash(int key) {
        return users.guard.checks().hash(key);
    }
}
