package dev.bloomguard.benchmarks.filters;

import static dev.bloomguard.benchmarks.filters.Experiments.countTrue;
import static dev.bloomguard.benchmarks.filters.Experiments.print;
import static dev.bloomguard.benchmarks.filters.Experiments.seconds;
import static dev.bloomguard.benchmarks.filters.Experiments.urls;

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

    public static void main(String[] args) {
        try (RedisCluster cluster = RedisCluster.start(5)) {
            Config config = new Config();
            config.useClusterServers().setTimeout(Experiments.TIMEOUT_MILLIS).setNodeAddresses(cluster.addresses());
            RedissonClient redisson = Redisson.create(config);
            try {
                measure(cluster, redisson);
            } finally {
                redisson.shutdown();
            }
        }
    }

    private static void measure(RedisCluster cluster, RedissonClient redisson) {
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
        print("| %,d keys on five nodes | bitmap |%n| --- | --- |", KEYS);
        print("| add, one key a call | %.0f us a key |", 1e6 * singleAdds / SINGLES);
        print("| check, one key a call | %.0f us a key |", 1e6 * singleChecks / SINGLES);
        print("| add, all in one call | %.1f us a key |", 1e6 * batchAdds / KEYS);
        print("| check, all in one call | %.1f us a key |", 1e6 * batchChecks / KEYS);
        print("| size of the shards | %d KiB |", filter.info().bytes() >> 10);
        print("| MEMORY USAGE of the shards | %d KiB |", memory >> 10);
        print("| keys lost | %d |", lost);
        print("| error rate, of %,d absent keys | %.3f%% |", PROBES, 100.0 * passed / PROBES);
    }

    private static long memoryOfKeys(RedisServer node) {
        return node.cli("KEYS", "*")
                .lines()
                .mapToLong(key -> Long.parseLong(node.cli("MEMORY", "USAGE", key)))
                .sum();
    }
}
