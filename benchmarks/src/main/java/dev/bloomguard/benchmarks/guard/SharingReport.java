package dev.bloomguard.benchmarks.guard;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.benchmarks.setup.Redis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.internal.Write;
import dev.bloomguard.redis.RedisSharing;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;

/** What sharing costs on a healthy Redis: under a flood, when idle, and for a writer. */
public final class SharingReport {

    private static final int KEYS = 100_000;
    private static final Duration LEASE = Duration.ofMillis(5);
    private static final int SECONDS = 3;
    private static final int WARM_UP_WRITES = 20_000;
    private static final int SAMPLES = 500;
    private static final Duration PAUSE = Duration.ofMillis(2);

    /** What a client sends for an exchange. Redis counts the commands inside a script under their own names. */
    private static final Pattern SCRIPT_CALLS = Pattern.compile("cmdstat_(?:eval|script)[^:]*:calls=(\\d+)");

    private SharingReport() {}

    public static String run() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            RedissonClient redisson = Redis.connect(redis.address());
            try (BloomGuard guard = BloomGuard.builder("users")
                    .keys(sink -> LongStream.range(0, KEYS).forEach(sink::accept))
                    .sharing(RedisSharing.of(redisson).lease(LEASE))
                    .build()) {
                guard.rebuild().join();
                Table table = Table.ofRatios();
                reading(table, redis, redisson, guard);
                writing(table, redisson, guard);
                return table.toString();
            } finally {
                redisson.shutdown();
            }
        }
    }

    private static void reading(Table table, RedisServer redis, RedissonClient redisson, BloomGuard guard)
            throws InterruptedException {
        RBloomFilter<Long> theirs =
                Redis.filterOf(redisson, LongStream.range(0, KEYS).boxed().toList());
        nanosPerHit(i -> !theirs.contains(~i));
        double theirNanos = nanosPerHit(i -> !theirs.contains(~i));

        nanosPerHit(i -> !guard.mightExist(~i));
        redis.cli("config", "resetstat");
        double ourNanos = nanosPerHit(i -> !guard.mightExist(~i));
        double flooded = scriptsPerSecond(redis);
        table.faster("a rejection under a flood", ourNanos, "`RBloomFilter.contains`", theirNanos, "ns");

        Thread.sleep(2_000);
        redis.cli("config", "resetstat");
        Thread.sleep(SECONDS * 1_000);
        double idle = scriptsPerSecond(redis);

        redis.cli("config", "resetstat");
        nanosPerHit(i -> guard.mightExist(i % KEYS));
        double present = scriptsPerSecond(redis);
        table.row(
                "commands a second in that flood",
                flooded,
                "idle: " + Table.figure(idle) + "; in a flood of present keys: " + Table.figure(present),
                "");
    }

    private static void writing(Table table, RedissonClient redisson, BloomGuard guard) throws InterruptedException {
        // The need for leases ends a second after the flood.
        Thread.sleep(1_500);
        KeyWrites writes = ((GuardParts) guard).writes();
        for (int i = 0; i < WARM_UP_WRITES; i++) {
            waitOfAWrite(writes, 1);
            roundTrip(redisson);
        }
        compare(table, "a single-row insert's wait with no flood", redisson, () -> waitOfAWrite(writes, 1), 0);
        for (int keys : List.of(1, 1_000)) {
            String work = "a transaction's wait in a flood, " + Table.figure(keys) + (keys == 1 ? " key" : " keys");
            LongSupplier wait = () -> {
                LongStream.range(0, 100).forEach(i -> guard.mightExist(~i));
                return waitOfAWrite(writes, keys);
            };
            compare(table, work, redisson, wait, LEASE.toMillis());
        }
    }

    /** Takes turns with a plain command, so that both meet the same idle connection and the same noise. */
    private static void compare(
            Table table, String work, RedissonClient redisson, LongSupplier wait, long leaseMillis) {
        long[] waits = new long[SAMPLES];
        long[] roundTrips = new long[SAMPLES];
        for (int i = 0; i < SAMPLES; i++) {
            LockSupport.parkNanos(PAUSE.toNanos());
            roundTrips[i] = roundTrip(redisson);
            LockSupport.parkNanos(PAUSE.toNanos());
            waits[i] = wait.getAsLong();
        }
        String bound = leaseMillis == 0 ? "two round trips" : "lease and two round trips";
        table.costs(work, medianMillis(waits), bound, leaseMillis + 2 * medianMillis(roundTrips), "ms");
    }

    private static long waitOfAWrite(KeyWrites writes, int keys) {
        try (Write write = writes.begin()) {
            LongStream.range(0, keys).forEach(write::add);
            long start = System.nanoTime();
            Write.shareAll(List.of(write));
            return System.nanoTime() - start;
        }
    }

    private static long roundTrip(RedissonClient redisson) {
        long start = System.nanoTime();
        redisson.getBucket("nothing").isExists();
        return System.nanoTime() - start;
    }

    private static double medianMillis(long[] nanos) {
        Arrays.sort(nanos);
        return nanos[nanos.length / 2] / 1e6;
    }

    /** Runs the check flat out. Only the calls that answer true count. */
    private static double nanosPerHit(LongPredicate check) {
        long start = System.nanoTime();
        long hits = 0;
        for (long i = 0; i % 256 != 0 || System.nanoTime() - start < SECONDS * 1e9; i++) {
            hits += check.test(i) ? 1 : 0;
        }
        return (double) (System.nanoTime() - start) / hits;
    }

    private static double scriptsPerSecond(RedisServer redis) {
        return SCRIPT_CALLS
                        .matcher(redis.cli("info", "commandstats"))
                        .results()
                        .mapToDouble(calls -> Long.parseLong(calls.group(1)))
                        .sum()
                / SECONDS;
    }
}
