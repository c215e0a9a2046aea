package dev.bloomguard.filter;

import static dev.bloomguard.filter.BloomFilterContract.allowed;
import static dev.bloomguard.filter.BloomFilterContract.countTrue;
import static dev.bloomguard.filter.LocalFilterContract.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** How keys age out of both kinds of expiring filter, on a clock that the test moves. */
public abstract class AgingContract {

    private static final long WINDOW = 60_000;

    /** Starts at the beginning of a slice, for a filter that counts from its creation and one that counts from 1970. */
    protected final AtomicLong millis = new AtomicLong(30_000_000 * WINDOW);

    /** Creates a filter that takes its time from {@link #millis}. */
    protected abstract BloomFilter create(long keysPerWindow, double errorRate, Duration window);

    /** Creates a filter as users do. */
    protected abstract BloomFilter createOnTheRealClock(Duration window);

    @Test
    void aKeyStaysForTheWindowAndAtMostHalfAsLongAgain() {
        BloomFilter filter = create(1_000, 1e-9, Duration.ofMillis(WINDOW));
        filter.add("early");
        millis.addAndGet(WINDOW / 2 - 1);
        filter.add("late");

        millis.addAndGet(WINDOW);
        assertThat(filter.mightContain("late")).isTrue();

        millis.addAndGet(1);
        assertThat(filter.mightContain("early")).isFalse();
        assertThat(filter.info().estimatedKeys()).isZero();
        assertThat(filter.add("early")).isTrue();
    }

    @Test
    void theLastAddCountsWhateverTheOrderOfAddsChecksAndPauses() {
        BloomFilter filter = create(20, 1e-9, Duration.ofMillis(WINDOW));
        Map<Integer, Long> lastAdded = new HashMap<>();
        Random random = new Random(3);
        int[] verdicts = new int[2];

        for (int step = 0; step < 2_000; step++) {
            long now = millis.addAndGet(random.nextLong(random.nextInt(50) == 0 ? 2 * WINDOW : WINDOW / 20));
            int key = random.nextInt(20);
            long age = now - lastAdded.getOrDefault(key, 0L);
            int call = random.nextInt(4);
            boolean present =
                    switch (call) {
                        case 0 -> !filter.add(key);
                        case 1 -> !filter.addAll(List.of(key))[0];
                        case 2 -> filter.mightContain(key);
                        default -> filter.mightContainAll(List.of(key))[0];
                    };
            if (call <= 1) {
                lastAdded.put(key, now);
            }
            if (age <= WINDOW || age >= WINDOW * 3 / 2) {
                assertThat(present).as("present after %d ms", age).isEqualTo(age <= WINDOW);
                verdicts[present ? 1 : 0]++;
            }
        }

        assertThat(Math.min(verdicts[0], verdicts[1])).isGreaterThan(400);
    }

    /** The worst case: all of a window's keys come at once, so that two bursts are live together. */
    @Test
    void theErrorRateAndTheMemoryHoldThroughBurstAfterBurst() {
        BloomFilter filter = create(5_000, 0.02, Duration.ofMillis(WINDOW));

        for (int burst = 0; burst < 4; burst++, millis.addAndGet(WINDOW)) {
            filter.addAll(range(burst * 5_000L, 5_000));

            FilterInfo info = filter.info();
            int passed = countTrue(filter.mightContainAll(range(-30_000, 30_000)));
            assertThat(passed).isLessThan(allowed(30_000, 0.02));
            assertThat(info.currentErrorRate()).isCloseTo(passed / 30_000.0, withinPercentage(35));
            assertThat(info.estimatedKeys()).isCloseTo(burst == 0 ? 5_000 : 10_000, withinPercentage(5));
            assertThat(info.bytes()).as("of 6,000 a slice at the classic size").isLessThan(24_000);
        }
    }

    @Test
    void keysThatKeepComingCountOnce() {
        BloomFilter filter = create(5_000, 0.02, Duration.ofMillis(WINDOW));

        for (int slice = 0; slice < 4; slice++) {
            millis.addAndGet(WINDOW / 2);
            filter.addAll(range(0, 5_000));
        }

        assertThat(filter.info().estimatedKeys()).isCloseTo(5_000, withinPercentage(5));
        assertThat(filter.info().bytes()).isLessThan(24_000);
        assertThat(countTrue(filter.mightContainAll(range(-30_000, 30_000)))).isLessThan(allowed(30_000, 0.02));
    }

    @Test
    void keysAgeOutByThemselves() throws InterruptedException {
        BloomFilter filter = createOnTheRealClock(Duration.ofMillis(20));
        assertThat(filter.add("a")).isTrue();

        Thread.sleep(40);

        assertThat(filter.mightContain("a")).isFalse();
    }

    @Test
    void anImpossibleWindowIsRefused() {
        for (Duration window : List.of(Duration.ZERO, Duration.ofHours(-1), Duration.ofSeconds(Long.MAX_VALUE))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> createOnTheRealClock(window))
                    .withMessageContaining("window");
        }
    }
}
