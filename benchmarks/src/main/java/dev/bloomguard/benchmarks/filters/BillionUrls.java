package dev.bloomguard.benchmarks.filters;

import static dev.bloomguard.benchmarks.filters.Experiments.countTrue;
import static dev.bloomguard.benchmarks.filters.Experiments.info;
import static dev.bloomguard.benchmarks.filters.Experiments.print;
import static dev.bloomguard.benchmarks.filters.Experiments.url;

import dev.bloomguard.filter.BloomFilter;
import dev.bloomguard.redis.BitmapBloomFilter;
import dev.bloomguard.redis.RedisBloomFilters;
import dev.bloomguard.testservers.RedisServer;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.redisson.api.RedissonClient;

/**
 * Fills a filter with URLs at an error rate of 1e-4, in memory and then in Redis. Arguments: the number of URLs
 * (1,000,000,000, which needs -Xmx7g and 3 GB more for Redis), and n, to ask Redis for one added URL in n (100). The
 * times include making the URLs; the CPU times are those of this JVM and Redis together.
 */
public final class BillionUrls {

    private static final double ERROR_RATE = 1e-4;
    private static final int BATCH = 20_000;

    private final long size;
    private final long probes;

    private BillionUrls(long size) {
        this.size = size;
        this.probes = Math.min(size / 10, 20_000_000);
    }

    public static void main(String[] args) {
        BillionUrls run = new BillionUrls(args.length > 0 ? Long.parseLong(args[0]) : 1_000_000_000);
        print("| %,d URLs | result | wall time | CPU time |%n| --- | --- | --- | --- |", run.size);
        run.inMemory();
        try (RedisServer server = RedisServer.start()) {
            RedissonClient redisson = Experiments.connect(server);
            try {
                run.inRedis(server, redisson, args.length > 1 ? Integer.parseInt(args[1]) : 100);
            } finally {
                redisson.shutdown();
            }
        }
    }

    private void inMemory() {
        BloomFilter filter = BloomFilter.fixed(size, ERROR_RATE);
        step("in memory: add all", BillionUrls::cpuSeconds, () -> {
            count(0, size, 1, filter::addAll);
            return (filter.info().bytes() >> 20) + " MiB";
        });
        check("in memory", filter, 1, BillionUrls::cpuSeconds);
    }

    private void inRedis(RedisServer server, RedissonClient redisson, int oneIn) {
        // A load goes by the free heap, which the filter in memory still takes.
        System.gc();
        DoubleSupplier cpu = () -> cpuSeconds() + info(server, "used_cpu_user") + info(server, "used_cpu_sys");
        double before = info(server, "used_memory");
        BitmapBloomFilter filter = RedisBloomFilters.bitmap(redisson, "urls", size, ERROR_RATE);
        step("bitmap: load all", cpu, () -> {
            filter.load(LongStream.range(0, size).mapToObj(Experiments::url));
            return Math.round((info(server, "used_memory") - before) / (1 << 20)) + " MiB of Redis's memory";
        });
        check("bitmap", filter, oneIn, cpu);
    }

    private void check(String kind, BloomFilter filter, int oneIn, DoubleSupplier cpu) {
        long asked = size / oneIn;
        step(kind + ": check " + asked + " added", cpu, () -> {
            long found = count(0, asked, oneIn, filter::mightContainAll);
            return (asked - found) + " lost";
        });
        step(kind + ": check " + probes + " absent", cpu, () -> {
            long passed = count(size, probes, 1, filter::mightContainAll);
            return passed + " passed, a rate of " + (float) passed / probes;
        });
    }

    private static long count(long first, long keys, int stride, Function<List<String>, boolean[]> call) {
        long count = 0;
        for (long done = 0; done < keys; done += BATCH) {
            String[] batch = new String[(int) Math.min(BATCH, keys - done)];
            for (int i = 0; i < batch.length; i++) {
                batch[i] = url(first + (done + i) * stride);
            }
            count += countTrue(call.apply(Arrays.asList(batch)));
        }
        return count;
    }

    private static void step(String name, DoubleSupplier cpu, Supplier<String> work) {
        double cpuBefore = cpu.getAsDouble();
        long start = System.nanoTime();
        String result = work.get();
        double wall = (System.nanoTime() - start) / 1e9;
        print("| %s | %s | %.0f s | %.0f s |", name, result, wall, cpu.getAsDouble() - cpuBefore);
    }

    private static double cpuSeconds() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
    }
}
