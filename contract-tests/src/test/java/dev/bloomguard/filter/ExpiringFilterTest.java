package dev.bloomguard.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class ExpiringFilterTest extends BloomFilterContract {

    @Override
    protected BloomFilter create(long capacity, double errorRate) {
        return BloomFilter.expiring(capacity, errorRate, Duration.ofHours(1));
    }

    @Test
    void aFilterWhoseLaterSlicesWouldNotFitTheHeapIsRefusedAtOnce() {
        // A key takes nearly two bytes in each slice, so one slice would fit.
        long keys = Runtime.getRuntime().maxMemory() / 4;

        assertThatIllegalArgumentException()
                .isThrownBy(() -> create(keys, 0.002))
                .withMessageContaining("-Xmx");
    }

    @Nested
    class Aging extends AgingContract {

        @Override
        protected BloomFilter create(long keysPerWindow, double errorRate, Duration window) {
            return new ExpiringFilter(keysPerWindow, errorRate, window, () -> millis.get() * 1_000_000);
        }

        @Override
        protected BloomFilter createOnTheRealClock(Duration window) {
            return BloomFilter.expiring(100, 1e-6, window);
        }

        @Test
        void onlyOneThreadHearsNewThoughASliceEndsAsTheyAdd() {
            BloomFilter filter = create(100, 1e-9, Duration.ofMillis(2));
            AtomicIntegerArray heardNew = new AtomicIntegerArray(2_000);

            Race.inRounds(4, heardNew.length(), (thread, key) -> {
                if (thread == 0) {
                    millis.incrementAndGet();
                } else if (filter.add(key)) {
                    heardNew.incrementAndGet(key);
                }
            });

            assertThat(IntStream.range(0, heardNew.length()).map(heardNew::get)).containsOnly(1);
        }
    }
}
