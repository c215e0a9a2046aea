package dev.bloomguard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.key.KeyFormat;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The guard through its public face, on real threads. */
class BloomGuardTest {

    @Test
    void rowThatTheWarmUpHasNotReachedIsPassed() throws Exception {
        CountDownLatch readSome = new CountDownLatch(1);
        CountDownLatch goOn = new CountDownLatch(1);
        KeySource slow = sink -> {
            LongStream.range(0, 1_000).forEach(sink::accept);
            readSome.countDown();
            goOn.await();
            LongStream.range(1_000, 1_000_000).forEach(sink::accept);
        };
        try (BloomGuard guard = BloomGuard.builder("users").keys(slow).build()) {
            CompletableFuture<Void> warmUp = guard.rebuild();
            readSome.await();
            assertThat(guard.mightExist(900_000)).isTrue();
            assertThat(guard.status().reason()).contains("warming up");
            goOn.countDown();
            warmUp.join();
            assertThat(guard.mightExist(900_000)).isTrue();
            assertThat(guard.status().rejecting()).isTrue();
            assertThat(guard.status().bytes()).isLessThanOrEqualTo(2_200_000);
        }
    }

    @Test
    void readersSeeEveryPresentKeyAndNoAbsentOneThroughTenRebuilds() {
        try (BloomGuard guard = warm(keys(50_000), 1e-12)) {
            AtomicBoolean done = new AtomicBoolean();
            List<CompletableFuture<Long>> mistakes = inThreads(4, thread -> {
                long wrong = 0;
                for (long i = 0; i < 50_000 || !done.get(); i++) {
                    wrong += guard.mightExist(i % 50_000) && !guard.mightExist(-1 - i % 1_000) ? 0 : 1;
                }
                return wrong;
            });
            IntStream.range(0, 10).forEach(round -> guard.rebuild().join());
            done.set(true);
            assertThat(mistakes).allSatisfy(wrong -> assertThat(wrong.join()).isZero());
        }
    }

    @Test
    void keysAddedByEightThreadsDuringRebuildsAreAllFound() {
        try (BloomGuard guard = BloomGuard.builder("users")
                .keys(keys(0))
                .overlap(Duration.ofHours(1))
                .build()) {
            guard.rebuild().join();
            List<CompletableFuture<Long>> missed = inThreads(
                    8,
                    thread -> LongStream.range(thread * 100_000L, (thread + 1) * 100_000L)
                            .filter(key -> {
                                guard.add(key);
                                return !guard.mightExist(key);
                            })
                            .count());
            while (!missed.stream().allMatch(CompletableFuture::isDone)) {
                guard.rebuild().join();
            }
            assertThat(missed).allSatisfy(count -> assertThat(count.join()).isZero());
            assertThat(guard.status().rejecting()).isTrue();
            assertThat(LongStream.range(0, 800_000).allMatch(guard::mightExist)).isTrue();
        }
    }

    @Test
    void sourceMayGiveItsKeysFromManyThreadsAndNullsAreSkipped() {
        KeySource parallel = sink -> {
            sink.accept(null);
            inThreads(4, thread -> {
                        LongStream.range(0, 100_000).forEach(i -> sink.accept(4 * i + thread));
                        return thread;
                    })
                    .forEach(CompletableFuture::join);
        };
        try (BloomGuard guard = warm(parallel, 0.001)) {
            assertThat(guard.status().rejecting()).isTrue();
            assertThat(LongStream.range(0, 400_000).allMatch(guard::mightExist)).isTrue();
        }
    }

    @Test
    void keyIsFoundInEveryFormAndAKeyWithNoStableFormIsPassed() {
        try (BloomGuard guard = warm(sink -> List.of(42L, 'x').forEach(sink), 1e-9)) {
            assertThat(Arrays.<Object>asList(42, (short) 42, "42", new BigDecimal("42.0"), new Object(), null))
                    .allMatch(guard::mightExist);
            assertThat(guard.mightExist('x')).isTrue();
            assertThat(guard.mightExist(43)).isFalse();
        }
    }

    @Test
    void keyFormatThatThrowsPassesTheKey() {
        KeyFormat broken = new KeyFormat() {
            @Override
            public long hash(Object key) {
                throw new IllegalStateException();
            }

            @Override
            public String id() {
                return "broken";
            }
        };
        try (BloomGuard guard = builder().keyFormat(broken).build()) {
            guard.rebuild().join();
            assertThat(guard.status().rejecting()).isTrue();
            assertThat(guard.mightExist(1)).isTrue();
            assertThat(guard.mightExist("a")).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(doubles = {1e-2, 1e-3, 1e-4})
    void absentKeysPassWithinTheErrorRate(double rate) {
        try (BloomGuard guard = warm(keys(200_000), rate)) {
            long probes = (long) (200 / rate);
            assertThat(LongStream.range(-probes, 0).filter(guard::mightExist).count())
                    .isLessThanOrEqualTo(200);
        }
    }

    @Test
    void guardThatIsOffGoesOnLearning() {
        try (BloomGuard guard = warm(keys(0), 1e-9)) {
            guard.mode(GuardMode.OFF);
            guard.add(1);
            assertThat(guard.mightExist(2)).isTrue();
            guard.mode(GuardMode.ENFORCE);
            assertThat(guard.mightExist(1)).isTrue();
            assertThat(guard.mightExist(2)).isFalse();
            GuardStatus status = guard.status();
            assertThat(List.of(status.open(), status.passed(), status.rejected()))
                    .containsOnly(1L);
        }
    }

    @Test
    void closeEndsAScanAndPassesEveryKey() throws Exception {
        CountDownLatch scanning = new CountDownLatch(1);
        CountDownLatch ended = new CountDownLatch(1);
        BloomGuard guard = BloomGuard.builder("endless")
                .keys(sink -> {
                    scanning.countDown();
                    try {
                        LongStream.iterate(0, key -> key).forEach(key -> sink.accept(null));
                    } finally {
                        ended.countDown();
                    }
                })
                .build();
        CompletableFuture<Void> warmUp = guard.rebuild();
        scanning.await();
        guard.close();
        await().until(warmUp::isCompletedExceptionally);
        assertThat(guard.rebuild()).isCompletedExceptionally();
        assertThat(guard.mightExist(1)).isTrue();
        ended.await();
    }

    @Test
    void badSettingsNameTheGuardAndTheCause() {
        assertRefused(BloomGuard.builder("users"), "no source");
        assertRefused(builder().errorRate(1), "error rate");
        assertRefused(builder().errorRate(Double.NaN), "error rate");
        assertRefused(builder().expectedKeys(0), "expected keys");
        assertRefused(builder().expectedKeys(Long.MAX_VALUE), "does not fit");
        assertRefused(builder().expectedKeys(5_000_000_000L), "-Xmx");
        assertRefused(builder().overlap(Duration.ZERO), "overlap");
        assertRefused(builder().audit(-1, 10), "one-in");
    }

    private static void assertRefused(BloomGuard.Builder builder, String cause) {
        assertThatIllegalArgumentException().isThrownBy(builder::build).withMessageContainingAll("'users'", cause);
    }

    private static BloomGuard.Builder builder() {
        return BloomGuard.builder("users").keys(keys(0));
    }

    private static KeySource keys(long count) {
        return sink -> LongStream.range(0, count).forEach(sink::accept);
    }

    private static BloomGuard warm(KeySource source, double rate) {
        BloomGuard guard = builder().keys(source).errorRate(rate).build();
        guard.rebuild().join();
        return guard;
    }

    private static <T> List<CompletableFuture<T>> inThreads(int threads, IntFunction<T> work) {
        return IntStream.range(0, threads)
                .mapToObj(thread ->
                        CompletableFuture.supplyAsync(() -> work.apply(thread), task -> new Thread(task).start()))
                .toList();
    }
}
