package dev.bloomguard.benchmarks.jpa;

import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Single-row JPA transactions on PostgreSQL, with a guard and without. The applications share one JVM and take short turns,
 * and each ratio is the median over the rounds, so that the compiler and the machine's noise favour none of them.
 */
public final class JpaWritesReport {

    private static final Duration TURN = Duration.ofMillis(100);
    private static final int WARM_UP_INSERTS = 20_000;
    private static final int WARM_UP_ROUNDS = 8;
    private static final int ROUNDS = 25;
    private static final int THREADS = 8;

    private final ExecutorService writers = Executors.newFixedThreadPool(THREADS);
    private final Table table = new Table("throughput against no guard", "`none`", "`redis`");

    public static String run() throws Exception {
        JpaWritesReport report = new JpaWritesReport();
        try (RedisServer redis = RedisServer.start();
                Shop unguarded = shop("bloom-guard.enabled=false");
                Shop alone = shop("bloom-guard.sharing=none");
                Shop shared = shop("bloom-guard.sharing=redis", "redis=" + redis.address())) {
            // Code that only a guarded write runs needs this many calls before it is fully compiled.
            for (int i = 0; i < WARM_UP_INSERTS; i++) {
                unguarded.insert();
                alone.insert();
            }
            List<Shop> shops = List.of(unguarded, alone, shared);
            report.compare("inserts, 1 thread", shops, Shop::insert, 1);
            report.compare("inserts, 8 threads", shops, Shop::insert, THREADS);
            report.compare("updates of one row that cannot write the key, 8 threads", shops, Shop::update, THREADS);
            return report.table.toString();
        } finally {
            report.writers.shutdownNow();
        }
    }

    private static Shop shop(String... properties) {
        return new Shop(Postgres.shared().newDatabase(), properties);
    }

    private void compare(String work, List<Shop> shops, Consumer<Shop> write, int threads)
            throws InterruptedException, ExecutionException {
        double[][] rates = new double[shops.size()][ROUNDS];
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            for (int turn = 0; turn < shops.size(); turn++) {
                int shop = Math.floorMod(round + turn, shops.size());
                rates[shop][Math.max(0, round)] = rate(shops.get(shop), write, threads);
            }
        }
        table.row(work, medianRatio(rates[1], rates[0]), medianRatio(rates[2], rates[0]));
    }

    private double rate(Shop shop, Consumer<Shop> write, int threads) throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        Callable<Long> writer = () -> {
            long count = 0;
            do {
                write.accept(shop);
                count++;
            } while (System.nanoTime() - start < TURN.toNanos());
            return count;
        };
        long total = 0;
        for (Future<Long> count : writers.invokeAll(Collections.nCopies(threads, writer))) {
            total += count.get();
        }
        return total * 1e9 / (System.nanoTime() - start);
    }

    private static double medianRatio(double[] ours, double[] unguarded) {
        return IntStream.range(0, ROUNDS)
                .mapToDouble(round -> ours[round] / unguarded[round])
                .sorted()
                .toArray()[ROUNDS / 2];
    }
}
