package dev.bloomguard.benchmarks.memory;

import dev.bloomguard.filter.BloomFilter;
import java.time.Duration;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The time of a check, and of an add. */
@SuppressWarnings("NullAway.Init") // JMH fills the states.
public class Checks {

    static final int MILLION = 1_000_000;
    static final int LARGE = 20 * MILLION;
    private static final int PROBES = 1 << 18;
    private static final int BATCH = 1_000;

    @State(Scope.Thread)
    public static class Cursor {
        long next;
    }

    @State(Scope.Benchmark)
    public static class Longs {
        @Param("OURS")
        Peer peer;

        LongPredicate filter;

        @Setup
        public void fill() {
            filter = peer.ofLongs(Keys.longs(MILLION)).check();
        }
    }

    @Benchmark
    public boolean absentLong(Longs longs, Cursor cursor) {
        return longs.filter.test(~cursor.next++);
    }

    @State(Scope.Benchmark)
    public static class Texts {
        @Param("OURS")
        Peer peer;

        Predicate<String> filter;
        String[] absent;

        @Setup
        public void fill() {
            filter = peer.ofTexts(Keys.uuidTexts(MILLION, 1));
            absent = Keys.uuidTexts(PROBES, 2).toArray(String[]::new);
        }
    }

    @Benchmark
    public boolean absentText(Texts texts, Cursor cursor) {
        return texts.filter.test(texts.absent[(int) cursor.next++ & (PROBES - 1)]);
    }

    @State(Scope.Benchmark)
    public static class Batches {
        final BloomFilter filter = BloomFilter.fixed(LARGE, Peer.RATE);

        // Enough absent keys to touch every cache line of the filter several times.
        final List<List<Long>> absent = LongStream.range(0, 4_096)
                .mapToObj(batch -> LongStream.range(-BATCH * (batch + 1), -BATCH * batch)
                        .boxed()
                        .toList())
                .toList();

        @Setup
        public void fill() {
            LongStream.range(0, LARGE).forEach(filter::add);
        }

        List<Long> next(Cursor cursor) {
            return absent.get((int) (cursor.next++ % absent.size()));
        }
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public boolean[] batchAtOnce(Batches batches, Cursor cursor) {
        return batches.filter.mightContainAll(batches.next(cursor));
    }

    @Benchmark
    @OperationsPerInvocation(BATCH)
    public boolean[] batchOneByOne(Batches batches, Cursor cursor) {
        List<Long> keys = batches.next(cursor);
        boolean[] answers = new boolean[BATCH];
        for (int i = 0; i < BATCH; i++) {
            answers[i] = batches.filter.mightContain(keys.get(i));
        }
        return answers;
    }

    @State(Scope.Benchmark)
    public static class Kinds {
        @Param("false")
        boolean expiring;

        BloomFilter filter;

        @Setup
        public void fill() {
            filter = expiring
                    ? BloomFilter.expiring(MILLION, Peer.RATE, Duration.ofHours(1))
                    : BloomFilter.fixed(MILLION, Peer.RATE);
            LongStream.range(0, MILLION).forEach(filter::add);
        }
    }

    @Benchmark
    public boolean absentOfKind(Kinds kinds, Cursor cursor) {
        return kinds.filter.mightContain(~cursor.next++);
    }

    /** The keys come round again, so that the filter stays within its capacity. */
    @Benchmark
    public boolean addOfKind(Kinds kinds, Cursor cursor) {
        return kinds.filter.add(cursor.next++ % MILLION);
    }
}
