package dev.bloomguard.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.CharBuffer;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every kind of filter does. */
public abstract class BloomFilterContract {

    protected abstract BloomFilter create(long capacity, double errorRate);

    /** The size of the slowest tests. A run that repeats them through another client may make it smaller. */
    protected int largeCapacity() {
        return 1_000_000;
    }

    /** How many times the memory of a fixed filter this kind takes from its first keys on. */
    protected int copiesOfTheBits() {
        return 1;
    }

    @Test
    void addSaysWhetherTheKeyWasNew() {
        BloomFilter filter = create(1_000, 1e-6);

        assertThat(filter.mightContain("a")).isFalse();
        assertThat(filter.add("a")).isTrue();
        assertThat(filter.add("a")).isFalse();
        assertThat(filter.mightContain("a")).isTrue();
        assertThat(filter.mightContain("A")).isFalse();
    }

    @Test
    void aKeyIsItsText() {
        BloomFilter filter = create(1_000, 1e-6);
        UUID uuid = new UUID(1, -1);
        filter.add(42);
        filter.add('x');
        filter.addAll(List.of(uuid, DayOfWeek.MONDAY, URI.create("a:b"), LocalDate.of(2020, 1, 2), true));
        filter.addAll(List.of("", "名前", new BigDecimal("1.50"), new BigDecimal("1E+3"), new byte[] {0, -1}));

        assertThat(filter.mightContainAll(
                        List.of(42, 42L, (short) 42, "42", 42.0, 42f, new BigDecimal("42.0"), BigInteger.valueOf(42))))
                .containsOnly(true);
        assertThat(filter.mightContainAll(List.of(uuid.toString(), "MONDAY", "a:b", "2020-01-02", "true", "x")))
                .containsOnly(true);
        assertThat(filter.mightContainAll(List.of("", CharBuffer.wrap("名前"), "1.5", 1000, new byte[] {0, -1})))
                .containsOnly(true);
        assertThat(filter.mightContain('x')).isTrue();
        assertThat(filter.mightContain((long) 'x')).isFalse();
        assertThat(filter.mightContain("042")).isFalse();
    }

    @Test
    void aKeyWithNoStableFormIsRefusedBeforeItsBatchIsAdded() {
        BloomFilter filter = create(1_000, 1e-6);
        List<Object> batch = new ArrayList<>(texts("k", 5_000));
        batch.add(Set.of("secret"));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> filter.addAll(batch))
                .withMessageContainingAll("index 5000", "no stable form")
                .withMessageNotContaining("secret");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> filter.addAll(Arrays.asList("k0", null)))
                .withMessageContaining("index 1 is null");
        assertThatIllegalArgumentException().isThrownBy(() -> filter.add(null));
        assertThatIllegalArgumentException().isThrownBy(() -> filter.mightContain(new Object()));
        assertThatIllegalArgumentException().isThrownBy(() -> filter.mightContainAll(List.of(0.1)));
        assertThat(filter.info().estimatedKeys()).isZero();
    }

    @Test
    void batchesAnswerInOrderAsIfKeysCameOneByOne() {
        BloomFilter filter = create(200_000, 1e-9);
        filter.add(7);
        long[] keys = new Random(1).longs(12_000, 0, 8_000).toArray();
        boolean[] seen = new boolean[10_000];
        seen[7] = true;
        boolean[] expected = new boolean[keys.length];
        for (int i = 0; i < keys.length; i++) {
            expected[i] = !seen[(int) keys[i]];
            seen[(int) keys[i]] = true;
        }

        assertThat(filter.addAll(keys)).isEqualTo(expected);
        assertThat(filter.mightContainAll(LongStream.range(0, seen.length).toArray()))
                .isEqualTo(seen);
        assertThat(filter.addAll(List.of("a", "b", "a", 7))).containsExactly(true, true, false, false);
        assertThat(filter.addAll(List.of())).isEmpty();
        assertThat(filter.mightContainAll(new long[0])).isEmpty();
    }

    @Test
    void ofThreadsThatAddOneKeyExactlyOneHearsNew() {
        BloomFilter filter = create(100_000, 1e-9);
        int keys = 500;
        AtomicIntegerArray heardNew = new AtomicIntegerArray(keys);

        Race.inRounds(4, keys, (thread, key) -> {
            if (thread % 2 == 0 ? filter.add(key) : filter.addAll(List.of(key))[0]) {
                heardNew.incrementAndGet(key);
            }
        });

        assertThat(IntStream.range(0, keys).map(heardNew::get)).containsOnly(1);
    }

    @Test
    void infoTellsHowFullTheFilterIs() {
        BloomFilter filter = create(20_000, 0.01);
        assertThat(filter.info().capacity()).isEqualTo(20_000);
        assertThat(filter.info().currentErrorRate()).isZero();

        filter.addAll(texts("k", 15_000));
        filter.addAll(texts("k", 15_000));

        FilterInfo info = filter.info();
        assertThat(info.estimatedKeys()).isCloseTo(15_000, withinPercentage(3));
        assertThat(info.bytes()).isBetween(20_000L * copiesOfTheBits(), 70_000L * copiesOfTheBits());
        assertThat(info.currentErrorRate()).isBetween(1e-4, 0.01);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 1, -0.1, 1e-13, Double.NaN})
    void anImpossibleErrorRateIsRefused(double errorRate) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> create(100, errorRate))
                .withMessageContaining("error rate");
    }

    @Test
    void aCapacityBelowOneIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> create(0, 0.01)).withMessageContaining("at least 1");
    }

    @Test
    void askingForTheNextKeyWhileFillingStaysWithinTheRate() {
        int count = largeCapacity() / 100;
        BloomFilter filter = create(count, 0.001);
        int passed = 0;
        for (int i = 0; i < count; i++) {
            filter.add("xxx" + i);
            passed += filter.mightContain("xxx" + (i + 1)) ? 1 : 0;
        }

        System.out.println(getClass().getSimpleName() + ": " + passed + " of " + count + " next keys passed");
        assertThat(passed).isLessThanOrEqualTo(10);
    }

    /** At the full rate 0.1 others pass on average, and more than 2 once in 7,000 filters. */
    @Test
    void ofManyUuidsThosePresentAreFoundAndAtMostTwoOthers() {
        int count = largeCapacity();
        BloomFilter filter = create(count, 1e-5);
        Random random = new Random(2);
        List<UUID> uuids = Stream.generate(() -> new UUID(random.nextLong(), random.nextLong()))
                .limit(count + 9_900)
                .toList();
        filter.addAll(uuids.subList(0, count));

        boolean[] answers = filter.mightContainAll(uuids.subList(count - 100, uuids.size()));

        int passed = countTrue(Arrays.copyOfRange(answers, 100, 10_000));
        System.out.println(getClass().getSimpleName() + ": " + passed + " of 9,900 other UUIDs passed");
        assertThat(Arrays.copyOf(answers, 100)).containsOnly(true);
        assertThat(passed).isLessThanOrEqualTo(2);
    }

    protected static List<String> texts(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    public static int countTrue(boolean[] answers) {
        return (int) IntStream.range(0, answers.length).filter(i -> answers[i]).count();
    }

    /** The most absent keys that may pass: the mean at this rate, and four standard deviations. */
    public static int allowed(long probes, double errorRate) {
        return (int) (probes * errorRate + 4 * Math.sqrt(probes * errorRate));
    }
}
