package dev.bloomguard.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.api.Test;

class FixedFilterTest extends LocalFilterContract {

    @Override
    protected LocalBloomFilter create(long capacity, double errorRate) {
        return BloomFilter.fixed(capacity, errorRate);
    }

    @Test
    void anOverfilledFilterShowsIt() {
        BloomFilter filter = create(50_000, 0.001);
        filter.addAll(range(0, 200_000));

        FilterInfo info = filter.info();

        double measured = countTrue(filter.mightContainAll(range(-100_000, 100_000))) / 100_000.0;
        assertThat(info.capacity()).isEqualTo(50_000);
        assertThat(info.estimatedKeys()).isCloseTo(200_000, withinPercentage(3));
        assertThat(info.currentErrorRate()).isCloseTo(measured, withinPercentage(5));
    }

    @Test
    void aFilterWithEveryBitSetSaysThatAllKeysPass() {
        BloomFilter filter = create(100, 0.01);
        filter.addAll(range(0, 100_000));

        assertThat(filter.info().estimatedKeys()).isBetween(1_000L, 100_000L);
        assertThat(filter.info().currentErrorRate()).isGreaterThan(0.99);
    }
}
