package dev.bloomguard.sample.filters;

import dev.bloomguard.filter.BloomFilter;
import dev.bloomguard.redis.RedisBloomFilters;
import dev.bloomguard.redis.SharedBloomFilter;
import java.time.Duration;
import org.redisson.api.RedissonClient;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** Filters that all instances share, on plain Redis. */
@Component
@Profile("redis")
class RedisFilters implements Filters {
    private final RedissonClient redisson;

    RedisFilters(RedissonClient redisson) {
        this.redisson = redisson;
    }

    @Override
    public SharedBloomFilter open(String name) {
        return RedisBloomFilters.bitmap(redisson, name, CAPACITY, ERROR_RATE);
    }

    @Override
    public BloomFilter open(String name, Duration timeToLive) {
        SharedBloomFilter filter = open(name);
        filter.expire(timeToLive);
        return filter;
    }
}
