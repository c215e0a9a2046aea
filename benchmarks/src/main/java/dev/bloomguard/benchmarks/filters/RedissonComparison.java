package dev.bloomguard.benchmarks.filters;

import static dev.bloomguard.benchmarks.filters.Experiments.countTrue;
import static dev.bloomguard.benchmarks.filters.Experiments.seconds;
import static dev.bloomguard.benchmarks.filters.Experiments.urls;

import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.filter.BloomFilter;
import dev.bloomguard.redis.BitmapBloomFilter;
import dev.bloomguard.redis.RedisBloomFilters;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;

/**
 * Times the bitmap and the expiring filter beside Redisson's {@code RBloomFilter}, from one thread, on one Redis. The two take turns, and
 * each figure is the median of its rounds.
 */
public final class RedissonComparison {

    private static final int WARM_UP_ROUNDS = 5;
    private static final int ROUNDS = 7;
    private static final int BATCH = 1_000;
    private static final int KEYS_PER_ROUND = 20_000;
    private static final int SINGLES_PER_ROUND = 2_000;
    private static final long ABSENT = 1L << 40;
    private static final int CAPACITY = 10_000_000;
    private static final double ERROR_RATE = 1e-4;

    private final Table table = Table.ofRatios();

    public String run() {
        try (RedisServer server = RedisServer.start()) {
            RedissonClient redisson = Experiments.connect(server);
            try {
                compare(redisson);
                return table.toString();
            } finally {
                redisson.shutdown();
            }
        }
    }

    private void compare(RedissonClient redisson) {
        BitmapBloomFilter ours = RedisBloomFilters.bitmap(redisson, "ours", CAPACITY, ERROR_RATE);
        RBloomFilter<String> theirs = redisson.getBloomFilter("theirs", StringCodec.INSTANCE);
        theirs.tryInit(CAPACITY, ERROR_RATE);
        IntFunction<List<String>> added = round -> urls((long) round * KEYS_PER_ROUND, KEYS_PER_ROUND);
        IntFunction<List<String>> absent = round -> urls(ABSENT + (long) round * KEYS_PER_ROUND, KEYS_PER_ROUND);
        IntFunction<List<String>> singles = round -> urls((long) round * SINGLES_PER_ROUND, SINGLES_PER_ROUND);

        double theirAdds = race("adds, 1,000 a call", added, batches(ours::addAll), batches(theirs::add));
        race("present checks, 1,000 a call", added, batches(ours::mightContainAll), batches(theirs::contains));
        race("absent checks, 1,000 a call", absent, batches(ours::mightContainAll), batches(theirs::contains));
        race(
                "single checks",
                singles,
                keys -> keys.forEach(ours::mightContain),
                keys -> keys.forEach(theirs::contains));

        BloomFilter expiring =
                RedisBloomFilters.expiring(redisson, "recent", CAPACITY, ERROR_RATE, Duration.ofHours(1));
        race("expiring filter: adds, 1,000 a call", absent, batches(expiring::addAll), batches(theirs::add));
        race(
                "expiring filter: single checks",
                round -> urls(ABSENT + (long) round * SINGLES_PER_ROUND, SINGLES_PER_ROUND),
                keys -> keys.forEach(expiring::mightContain),
                keys -> keys.forEach(theirs::contains));

        BitmapBloomFilter loaded = RedisBloomFilters.bitmap(redisson, "loaded", CAPACITY, ERROR_RATE);
        double loading = seconds(() -> loaded.load(LongStream.range(0, CAPACITY).mapToObj(Experiments::url)));
        row("bulk load, beside adds of 1,000 a call", CAPACITY / loading, theirAdds);

        List<String> sample = added.apply(0);
        if (countTrue(ours.mightContainAll(sample)) != sample.size()
                || countTrue(loaded.mightContainAll(sample)) != sample.size()
                || theirs.contains(sample) != sample.size()) {
            throw new IllegalStateException("A filter has lost keys, so its times mean nothing.");
        }
    }

    /** Adds a row, and returns Redisson's keys per second. */
    private double race(
            String work,
            IntFunction<List<String>> keysOfRound,
            Consumer<List<String>> ours,
            Consumer<List<String>> theirs) {
        double[] ourSpeeds = new double[WARM_UP_ROUNDS + ROUNDS];
        double[] theirSpeeds = new double[WARM_UP_ROUNDS + ROUNDS];
        for (int round = 0; round < ourSpeeds.length; round++) {
            List<String> keys = keysOfRound.apply(round);
            ourSpeeds[round] = keys.size() / seconds(() -> ours.accept(keys));
            theirSpeeds[round] = keys.size() / seconds(() -> theirs.accept(keys));
        }
        row(work, median(ourSpeeds), median(theirSpeeds));
        return median(theirSpeeds);
    }

    private static Consumer<List<String>> batches(Consumer<List<String>> call) {
        return keys -> {
            for (int from = 0; from < keys.size(); from += BATCH) {
                call.accept(keys.subList(from, from + BATCH));
            }
        };
    }

    private static double median(double[] speeds) {
        return Arrays.stream(speeds).skip(WARM_UP_ROUNDS).sorted().toArray()[ROUNDS / 2];
    }

    private void row(String work, double ours, double theirs) {
        table.costs(work, 1e6 / ours, "`RBloomFilter`", 1e6 / theirs, "µs");
    }
}
