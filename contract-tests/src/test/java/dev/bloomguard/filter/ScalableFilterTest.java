package dev.bloomguard.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScalableFilterTest extends LocalFilterContract {

    @Override
    protected LocalBloomFilter create(long capacity, double errorRate) {
        return BloomFilter.scalable(capacity, errorRate);
    }

    @ParameterizedTest
    @CsvSource({"1, 0.01", "100, 0.001"})
    void staysWithinItsRateAfterGrowingTenThousandFold(int initialCapacity, double errorRate) {
        BloomFilter filter = create(initialCapacity, errorRate);
        int keys = 10_000 * initialCapacity;

        filter.addAll(range(0, keys));

        assertThat(countTrue(filter.mightContainAll(range(0, keys)))).isEqualTo(keys);
        assertThat(countTrue(filter.mightContainAll(range(keys, 1_000_000))) / 1e6)
                .isLessThan(errorRate);
        FilterInfo info = filter.info();
        assertThat(info.capacity()).isGreaterThanOrEqualTo(keys);
        assertThat(info.estimatedKeys()).isCloseTo(keys, withinPercentage(1));
        assertThat(info.currentErrorRate()).isLessThan(errorRate);
    }
}
