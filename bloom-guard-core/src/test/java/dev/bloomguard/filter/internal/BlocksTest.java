package dev.bloomguard.filter.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sizing and probes, measured against the formulas with fixed seeds. */
class BlocksTest {

    @ParameterizedTest
    @ValueSource(doubles = {1e-2, 5e-3, 3e-3, 1e-3, 5e-4, 3e-4, 1e-4, 5e-5, 3e-5, 1e-5})
    void bitsPerKeyAreWithinFivePercentOfTheClassicFormula(double errorRate) {
        double classic = -Math.log(errorRate) / (Math.log(2) * Math.log(2));

        assertThat(8.0 * Layout.of(1_000_000, errorRate).bytes() / 1_000_000).isBetween(classic, 1.05 * classic);
    }

    @Test
    void twoHundredMillionKeysFitHalfAGibibyte() {
        assertThat(Layout.of(200_000_000, 1e-4).bytes()).isLessThan(512 << 20);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.999, 0.5, 0.1, 1e-3, 1e-6, 1e-9, 1e-12})
    void everyAllowedRateHasALayoutThatMeetsIt(double errorRate) {
        for (long keys = 1; keys <= 10_000_000_000L; keys *= 10) {
            assertThat(Layout.of(keys, errorRate).errorRate(keys)).isLessThanOrEqualTo(errorRate);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "1e-2, 1, false",
        "1e-3, 1, false",
        "1e-4, 1, false",
        "1e-5, 1, false",
        "1e-3, 4294967296, false",
        "1e-4, 4194304, false",
        "1e-2, 1, true",
        "1e-3, 1, true",
        "1e-5, 1, true",
        "1e-3, 4294967296, true"
    })
    void evenlySpacedNumbersPassAtTheRateOfTheFormula(double errorRate, long step, boolean inSections) {
        int keys = 300_000;
        Layout layout = Layout.of(keys, errorRate);
        Blocks filter = new Blocks(inSections ? layout.withSections() : layout, 7);
        LongUnaryOperator hash = number -> KeyHashes.ofLong(number * step);
        filter.addAll(LongStream.range(0, keys).map(hash).toArray());
        long probes = (long) (1_000 / errorRate);

        long passed = LongStream.range(keys, keys + probes)
                .map(hash)
                .filter(filter::mightContain)
                .count();

        double expected = probes * filter.layout().errorRate(keys);
        assertThat((double) passed).isCloseTo(expected, within(3.5 * Math.sqrt(expected)));
        assertThat(expected).isLessThan(1_000);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.1, 1e-2, 1e-3})
    void eachTinyFilterIsWithinItsRate(double errorRate) {
        long[] absent = LongStream.range(100, 100 + (long) (200 / errorRate))
                .map(KeyHashes::ofLong)
                .toArray();
        for (int keys = 1; keys <= 100; keys++) {
            Blocks filter = new Blocks(Layout.of(keys, errorRate), keys);
            filter.addAll(LongStream.range(0, keys).map(KeyHashes::ofLong).toArray());

            boolean[] passed = filter.mightContainAll(absent);
            assertThat((int) IntStream.range(0, passed.length)
                            .filter(i -> passed[i])
                            .count())
                    .as("passed, with %d keys", keys)
                    .isLessThanOrEqualTo(200);
        }
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.5, 1e-2, 1e-3, 1e-9})
    void inSectionsEveryWayOfAddingSetsTheBitsThatEveryWayOfCheckingReads(double errorRate) {
        long[] keys = LongStream.range(0, 1_001).map(KeyHashes::ofLong).toArray();
        Layout layout = Layout.of(keys.length, errorRate).withSections();
        Blocks inBatches = new Blocks(layout, 1);
        Blocks oneByOne = new Blocks(layout, 1);

        inBatches.addAll(keys);
        LongStream.of(keys).forEach(oneByOne::add);

        assertThat(oneByOne.words()).isEqualTo(inBatches.words());
        assertThat(LongStream.of(keys).allMatch(inBatches::mightContain)).isTrue();
        assertThat(inBatches.mightContainAll(keys)).containsOnly(true);
    }

    @Test
    void anotherSeedHasOtherFalsePositives() {
        long[] keys = LongStream.range(0, 10_000).map(KeyHashes::ofLong).toArray();
        Blocks one = new Blocks(Layout.of(keys.length, 0.01), 1);
        Blocks other = new Blocks(one.layout(), 2);
        one.addAll(keys);
        other.addAll(keys);

        long passedBoth = LongStream.range(-1_000_000, 0)
                .map(KeyHashes::ofLong)
                .filter(hash -> one.mightContain(hash) && other.mightContain(hash))
                .count();

        assertThat(passedBoth).as("100 at most, on average, if independent").isLessThan(130);
    }
}
