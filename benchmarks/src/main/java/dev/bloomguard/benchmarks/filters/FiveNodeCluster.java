package dev.bloomguard.benchmarks.filters;

import static dev.bloomguard.benchmarks.filters.Experiments.countTrue;
import static dev.bloomguard.benchmarks.filters.Experiments.seconds;
import static dev.bloomguard.benchmarks.filters.Experiments.urls;

import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.filter.BloomFilter;
import dev.bloomguard.redis.RedisBloomFilters;
import dev.bloomguard.testservers.RedisCluster;
import dev.bloomguard.testservers.RedisServer;
import java.util.List;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Fills a bitmap filter with 173,070 keys on a Cluster of five nodes, at an error rate of 0.001. */
public final class FiveNodeCluster {

    private static final int KEYS = 173_070;
    private static final double ERROR_RATE = 0.001;
    private static final int PROBES = 500_000;
    private static final int SINGLES = 20_000;

    private FiveNodeCluster() {}

    public static String run() {
        try (RedisCluster cluster = RedisCluster.start(5)) {
            Config config = new Config();
            config.useClusterServers().setTimeout(Experiments.TIMEOUT_MILLIS).setNodeAddresses(cluster.addresses());
            RedissonClient redisson = Redisson.create(config);
            try {
                return measure(cluster, redisson).toString();
            } finally {
                redisson.shutdown();
            }
        }
    }

    private static Table measure(RedisCluster cluster, RedissonClient redisson) {
        List<String> keys = urls(0, KEYS);
        BloomFilter filter = RedisBloomFilters.bitmap(redisson, "singles", KEYS, ERROR_RATE);
        filter.addAll(keys.subList(SINGLES, KEYS));
        double singleAdds = seconds(() -> keys.subList(0, SINGLES).forEach(filter::add));
        double singleChecks = seconds(() -> keys.subList(0, SINGLES).forEach(filter::mightContain));
        long memory = cluster.nodes().stream()
                .mapToLong(FiveNodeCluster::memoryOfKeys)
                .sum();

        BloomFilter batched = RedisBloomFilters.bitmap(redisson, "batches", KEYS, ERROR_RATE);
        double batchAdds = seconds(() -> batched.addAll(keys));
        double batchChecks = seconds(() -> batched.mightContainAll(keys));

        long lost = KEYS - countTrue(filter.mightContainAll(keys));
        long passed = countTrue(filter.mightContainAll(urls(KEYS, PROBES)));
        Table table = new Table("work", "result");
        table.row("add, one key a call", microsEach(singleAdds, SINGLES));
        table.row("check, one key a call", microsEach(singleChecks, SINGLES));
        table.row("add, all in one call", microsEach(batchAdds, KEYS));
        table.row("check, all in one call", microsEach(batchChecks, KEYS));
        table.row("size of the shards", (filter.info().bytes() >> 10) + " KiB");
        table.row("`MEMORY USAGE` of the shards", (memory >> 10) + " KiB");
        table.row("keys lost", lost);
        table.row("error rate, of " + Table.figure(PROBES) + " absent keys", Table.percent((double) passed / PROBES));
        return table;
    }

    private static String microsEach(double seconds, int keys) {
        return Table.figure(1e6 * seconds / keys) + " µs a key";
    }

    private static long memoryOfKeys(RedisServer node) {
        return node.cli("KEYS", "*")
                .lines()
                .mapToLong(key -> Long.parseLong(node.cli("MEMORY", "USAGE", key)))
                .sum();
    }
}
