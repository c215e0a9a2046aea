package dev.bloomguard.sample.filters;

import dev.bloomguard.filter.BloomFilter;
import java.time.Duration;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** Filters in this instance's memory. They start empty, and last as long as someone holds them. */
@Component
@Profile("!redis")
class LocalFilters implements Filters {

    @Override
    public BloomFilter open(String name) {
        return BloomFilter.scalable(CAPACITY, ERROR_RATE);
    }

    @Override
    public BloomFilter open(String name, Duration timeToLive) {
        return open(name);
    }
}
