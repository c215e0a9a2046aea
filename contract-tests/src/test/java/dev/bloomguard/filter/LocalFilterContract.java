package dev.bloomguard.filter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.sun.management.ThreadMXBean;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What both kinds of in-memory filter do. */
abstract class LocalFilterContract extends BloomFilterContract {

    @Override
    protected abstract LocalBloomFilter create(long capacity, double errorRate);

    static long allocatedBytes() {
        return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
    }

    static byte[] saved(LocalBloomFilter filter) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        filter.writeTo(out);
        return out.toByteArray();
    }

    static long[] range(long from, long count) {
        return LongStream.range(from, from + count).toArray();
    }

    @Test
    void eightWritersLoseNoKey() {

        BloomFilter filter = create(400_000, 0.001);

        Race.inRounds(8, 1, (thread, round) -> {
            LongStream.of(range(thread * 100_000L, 50_000)).forEach(filter::add);
            filter.addAll(range(thread * 100_000L + 50_000, 50_000));
        });

        assertThat(countTrue(filter.mightContainAll(range(0, 800_000)))).isEqualTo(800_000);
    }

    @Test
    void ofThreadsThatRunThroughTheSameKeysAtMostOneHearsNew() {
        BloomFilter filter = create(1_000_000, 1e-3);
        AtomicIntegerArray heardNew = new AtomicIntegerArray(1_000_000);

        // A thread that lags meets only known keys, which are quicker, so it catches up and stays level.
        Race.inRounds(
                4,
                1,
                (thread, round) -> IntStream.range(0, heardNew.length())
                        .filter(filter::add)
                        .forEach(heardNew::incrementAndGet));

        var counts = IntStream.range(0, heardNew.length()).map(heardNew::get).summaryStatistics();
        assertThat(counts.getMax()).isEqualTo(1);
        assertThat(counts.getSum()).isGreaterThan(999_000);
    }

    @ParameterizedTest
    @ValueSource(doubles = {1e-2, 1e-3, 1e-4})
    void aFullFilterIsWithinItsRate(double errorRate) {
        BloomFilter filter = create(200_000, errorRate);
        filter.addAll(texts("key", 200_000));
        int probes = (int) (300 / errorRate);

        assertThat(countTrue(filter.mightContainAll(range(0, probes)))).isLessThan(allowed(probes, errorRate));
    }

    @Test
    void aCheckAllocatesNothing() {
        BloomFilter filter = create(1_000, 0.01);
        filter.addAll(range(0, 4_000));
        UUID uuid = new UUID(3, 4);
        Object[] keys = {"https://example.com/名前", "12345", uuid, uuid.toString()};
        filter.mightContainAll(List.of(keys));
        allocatedBytes();

        long before = allocatedBytes();
        int found = 0;
        for (int i = 0; i < 100_000; i++) {
            found += filter.mightContain(i) ? 1 : 0;
            found += filter.mightContain(keys[i % keys.length]) ? 1 : 0;
        }
        long allocated = allocatedBytes() - before;

        assertThat(found).isGreaterThanOrEqualTo(4_000);
        assertThat(allocated).as("bytes in 200,000 checks").isLessThan(10_000);
    }

    @Test
    void batchesGiveExactlyTheAnswersOfSingleCallsEvenForFalsePositives() throws IOException {
        LocalBloomFilter batched = create(5_000, 0.2);
        BloomFilter single = BloomFilter.readFrom(new ByteArrayInputStream(saved(batched)));

        boolean[] added = batched.addAll(range(0, 5_000));
        for (int key = 0; key < added.length; key++) {
            assertThat(single.add(key)).isEqualTo(added[key]);
        }
        boolean[] found = batched.mightContainAll(range(0, 20_000));
        for (int key = 0; key < found.length; key++) {
            assertThat(single.mightContain(key)).isEqualTo(found[key]);
        }
        assertThat(added).contains(false);
    }

    @Test
    void aLoadedFilterAnswersAsTheSavedOneAndGoesOn() throws IOException {
        LocalBloomFilter filter = create(100_000, 0.01);
        filter.addAll(range(0, 350_000));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        filter.writeTo(out);
        out.write(77);
        ByteArrayInputStream in = new ByteArrayInputStream(out.toByteArray());

        LocalBloomFilter loaded = BloomFilter.readFrom(in);

        assertThat(in.read()).as("the byte after the filter").isEqualTo(77);
        assertThat(loaded).hasSameClassAs(filter);
        assertThat(loaded.info()).isEqualTo(filter.info());
        assertThat(loaded.mightContainAll(range(0, 500_000))).isEqualTo(filter.mightContainAll(range(0, 500_000)));
        loaded.addAll(range(350_000, 400_000));
        assertThat(countTrue(loaded.mightContainAll(range(0, 750_000)))).isEqualTo(750_000);
    }

    @Test
    void compositeKeysKeepTheirPartsApart() {
        BloomFilter filter = create(1_000, 1e-6);
        filter.add(List.of("ab", "c"));

        assertThat(filter.mightContainAll(List.of(List.of("ab", "c"), List.of("a", "bc"))))
                .containsExactly(true, false);
    }

    @ParameterizedTest
    @ValueSource(longs = {1_000_000_000_000L, Long.MAX_VALUE})
    void aFilterBeyondTheHeapIsRefused(long capacity) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> create(capacity, 0.001))
                .withMessageContaining("-Xmx");
    }
}
