package dev.bloomguard.sample.filters;

import dev.bloomguard.filter.BloomFilter;
import java.time.Duration;

/** Where the sample keeps its filters. */
interface Filters {
    long CAPACITY = 1_000_000;
    double ERROR_RATE = 0.001;

    BloomFilter open(String name);

    /** Opens a filter that nobody needs after the given time. */
    BloomFilter open(String name, Duration timeToLive);
}
