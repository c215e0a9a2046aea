package dev.bloomguard.benchmarks.setup;

import com.google.common.collect.Lists;
import java.util.List;
import org.redisson.Redisson;
import org.redisson.api.RBloomFilter;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redisson, as the hand-written guards use it. */
public final class Redis {

    private Redis() {}

    public static RedissonClient connect(String address) {
        Config config = new Config();
        config.useSingleServer().setAddress(address);
        return Redisson.create(config);
    }

    public static <K> RBloomFilter<K> filterOf(RedissonClient redisson, List<K> keys) {
        RBloomFilter<K> filter = redisson.getBloomFilter("hand-written");
        if (filter.tryInit(keys.size(), 0.001)) {
            Lists.partition(keys, 1_000).forEach(filter::add);
        }
        return filter;
    }
}
