package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.internal.Write;
import dev.bloomguard.redis.RedisSharing;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;

/** What sharing costs on a healthy Redis: under a flood, when idle, and for a writer. */
public final class SharingReport {

    private static final int KEYS = 100_000;
    private static final Duration LEASE = Duration.ofMillis(5);
    private static final int SECONDS = 5;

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
                Table table = Table.ofTargets();
                reading(table, redis, redisson, guard);
                writing(table, redisson, (GuardAccess) guard);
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
        table.faster("a rejection under a flood", ourNanos, "`RBloomFilter.contains`", theirNanos, "ns", 100);
        table.row(
                "commands sent under that flood",
                Table.figure(flooded) + " a second",
                "",
                "",
                "< 500",
                Table.met(flooded < 500));

        Thread.sleep(2_000);
        redis.cli("config", "resetstat");
        Thread.sleep(SECONDS * 1_000);
        double idle = scriptsPerSecond(redis);
        table.row("commands sent when idle", Table.figure(idle) + " a second", "", "", "≤ 10", Table.met(idle <= 10));

        redis.cli("config", "resetstat");
        nanosPerHit(i -> guard.mightExist(i % KEYS));
        double present = scriptsPerSecond(redis);
        table.row(
                "commands sent under a flood of present keys",
                Table.figure(present) + " a second",
                "",
                "",
                "as when idle",
                // The window may catch one heartbeat more.
                Table.met(present <= idle + 1.01 / SECONDS));
    }

    private static void writing(Table table, RedissonClient redisson, GuardAccess guard) {
        for (int keys : List.of(1, 1_000)) {
            // A writer meets an idle connection, so the round trip is timed on one too.
            double roundTrip = medianMillis(i -> redisson.getBucket("nothing").isExists());
            double delay = medianMillis(guard, keys);
            table.within(
                    "a transaction's wait, " + Table.figure(keys) + (keys == 1 ? " key" : " keys"),
                    delay,
                    "lease and two round trips",
                    LEASE.toMillis() + 2 * roundTrip,
                    "ms",
                    1);
        }
    }

    private static double medianMillis(GuardAccess guard, int keys) {
        long[] nanos = new long[600];
        for (int i = 0; i < nanos.length; i++) {
            try (Write write = guard.write()) {
                LongStream.range(0, keys).forEach(write::add);
                long start = System.nanoTime();
                Write.shareAll(List.of(write));
                nanos[i] = System.nanoTime() - start;
            }
        }
        return medianMillis(nanos);
    }

    private static double medianMillis(LongConsumer work) {
        long[] nanos = new long[600];
        for (int i = 0; i < nanos.length; i++) {
            LockSupport.parkNanos(LEASE.toNanos());
            long start = System.nanoTime();
            work.accept(i);
            nanos[i] = System.nanoTime() - start;
        }
        return medianMillis(nanos);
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
