package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import dev.bloomguard.filter.internal.KeyHashes;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sizing and positions, measured on local copies of the shards with a fixed id. */
class BitmapLayoutTest {

    @Test
    void twoHundredMillionKeysFitHalfAGibibyte() {
        BitmapLayout layout = BitmapLayout.of(200_000_000, 1e-4);

        assertThat(layout.shardBytes()).isLessThan(2 << 20);
        assertThat(layout.shards()).as("shards, each in an allocation of 2 MiB").isLessThanOrEqualTo(256);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.999, 0.5, 0.1, 1e-3, 1.2345678901234567e-6, 1e-9, 1e-12})
    void everyAllowedRateHasALayoutThatMeetsItAndSurvivesItsHeader(double errorRate) {
        for (long keys = 1; keys <= 10_000_000_000L; keys *= 100) {
            BitmapLayout layout = BitmapLayout.of(keys, errorRate);

            assertThat(layout.errorRateWith(keys)).isLessThanOrEqualTo(errorRate);
            assertThat(layout.blockBytes()).isLessThanOrEqualTo(256);
            assertThat(BitmapLayout.parse(layout.header())).isEqualTo(layout);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {100_000_000_000L, Long.MAX_VALUE})
    void aFilterOverTheLimitIsRefused(long capacity) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> BitmapLayout.of(capacity, 1e-4))
                .withMessageContaining("128 GiB");
    }

    @ParameterizedTest
    @ValueSource(doubles = {1e-2, 1e-3, 1e-4, 1e-5})
    void sequentialNumbersPassAtTheRateOfTheFormula(double errorRate) {
        long probes = (long) (300 / errorRate);
        BitmapLayout layout = seeded(500_000, errorRate);

        double expected = probes * layout.errorRateWith(500_000);
        assertThat((double) passed(layout, probes)).isCloseTo(expected, within(3.5 * Math.sqrt(expected)));
        assertThat(expected).isLessThan(300);
    }

    @Test
    void eachTinyFilterIsWithinItsRate() {
        for (int keys = 1; keys <= 100; keys++) {
            assertThat(passed(seeded(keys, 0.01), 20_000))
                    .as("with %d keys", keys)
                    .isLessThanOrEqualTo(200);
        }
    }

    @Test
    void theRedisKeysAreThoseThatUsersHave() {
        assertThat(IntStream.of(0, 16, 511, 512).mapToObj(new ShardKeys("名前")::of))
                .containsExactly(
                        "bloom-guard:{a7fe0.0.1}:名前:0",
                        "bloom-guard:{a7fe0.0.1}:名前:16",
                        "bloom-guard:{a7fe0.15.10}:名前:511",
                        "bloom-guard:{a7fe0.16.3}:名前:512");
    }

    @Test
    void theLongestHeaderOfAnExpiringFilterFits() {
        BitmapLayout layout = BitmapLayout.of(9_000_000_000L, 1.2345678901234567e-4, 3_153_600_000_000_000L);

        assertThat(BitmapLayout.parse(layout.header())).isEqualTo(layout);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0 2 3 5", "99999 2 3 5", "2 0 3 5", "2 9999999 3 5", "2 2 0 5", "2 2 99 99"})
    void aHeaderWithImpossibleSizesIsNotRead(String sizes) {
        assertThat(BitmapLayout.parse("bloom-guard bitmap 1 10 0.001 " + sizes + " abcdef"))
                .isNull();
    }

    private static BitmapLayout seeded(long capacity, double errorRate) {
        BitmapLayout size = BitmapLayout.of(capacity, errorRate);
        return new BitmapLayout(
                capacity, errorRate, size.shards(), size.blocks(), size.sectors(), size.sectorBytes(), 7, 0);
    }

    /** Fills the filter, and counts the absent keys that pass. */
    private static long passed(BitmapLayout layout, long probes) {
        byte[][] shards = new byte[layout.shards()][layout.shardBytes()];
        LongStream.range(0, layout.capacity())
                .map(KeyHashes::ofLong)
                .forEach(hash -> layout.setBits(hash, shards[layout.shard(hash)]));
        byte[] block = new byte[layout.blockBytes()];
        return LongStream.range(-probes, 0)
                .map(KeyHashes::ofLong)
                .filter(hash -> {
                    System.arraycopy(shards[layout.shard(hash)], layout.offset(hash), block, 0, block.length);
                    return layout.hasBits(hash, block, 0);
                })
                .count();
    }
}
