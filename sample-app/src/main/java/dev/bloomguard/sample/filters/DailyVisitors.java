package dev.bloomguard.sample.filters;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.bloomguard.filter.BloomFilter;
import java.time.Duration;
import java.time.LocalDate;
import org.springframework.stereotype.Service;

/** Counts unique visitors with a filter for each day, and stores no visitor's id. */
@Service
class DailyVisitors {
    private static final Duration KEPT = Duration.ofDays(2);

    private final LoadingCache<LocalDate, BloomFilter> days;

    DailyVisitors(Filters filters) {
        this.days = Caffeine.newBuilder().expireAfterWrite(KEPT).build(day -> filters.open("visitors:" + day, KEPT));
    }

    /** Returns whether this is the visitor's first visit of the day. */
    boolean visit(LocalDate day, String visitor) {
        return days.get(day).add(visitor);
    }

    /** An estimate, from the filter's bits. Ask for it in a report, not on every visit. */
    long count(LocalDate day) {
        return days.get(day).info().estimatedKeys();
    }
}
