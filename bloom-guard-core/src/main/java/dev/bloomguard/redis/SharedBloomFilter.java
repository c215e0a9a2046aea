package dev.bloomguard.redis;

import dev.bloomguard.filter.BloomFilter;
import java.time.Duration;

/**
 * A filter in Redis. Its calls block, within the client's time-outs, and throw the client's exceptions when Redis fails. A
 * call that needs data which Redis has lost throws {@link FilterLostException}. Not for users to implement.
 */
public interface SharedBloomFilter extends BloomFilter {

    /** Has Redis delete the filter after this time, counted from now. Adding keys does not change it. */
    void expire(Duration timeToLive);

    /**
     * Deletes the filter, if it exists. Every process that has it open then gets {@link FilterLostException}.
     *
     * @throws FilterLostException if something else has taken the filter's name. That stays as it is.
     */
    void delete();
}
