package dev.bloomguard.sample.filters;

import dev.bloomguard.filter.BloomFilter;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.context.annotation.Lazy;
import org.springframework.stereotype.Service;

/** De-duplicates a crawler's URLs. None is crawled twice; the price is that up to one new URL in 1,000 is skipped. */
@Service
@Lazy
class SeenUrls {
    private final BloomFilter seen;

    SeenUrls(Filters filters) {
        this.seen = filters.open("urls");
    }

    /** Remembers the URLs, and returns those that are new. */
    List<String> keepNew(List<String> urls) {
        boolean[] areNew = seen.addAll(urls);
        return IntStream.range(0, urls.size())
                .filter(i -> areNew[i])
                .mapToObj(urls::get)
                .toList();
    }
}
