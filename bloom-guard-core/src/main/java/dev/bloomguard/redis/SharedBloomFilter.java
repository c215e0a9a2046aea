package dev.bloomguard.redis;

import dev.bloomguard.filter.BloomFilter;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletionStage;

/**
 * A filter in Redis. Its calls block, within the client's time-outs, and throw the client's exceptions when Redis fails. A
 * call that needs data which Redis has lost throws {@link FilterLostException}. Not for users to implement.
 *
 * <p>The methods that end in {@code Async} never block, and so suit an event loop. They throw only for a key that the filter
 * refuses; any other failure completes the stage. It may complete on an I/O thread, so what is chained to it must not block.
 *
 * <pre>{@code
 * Mono<Boolean> isNew = Mono.fromCompletionStage(() -> seen.addAsync(url));
 * }</pre>
 */
public interface SharedBloomFilter extends BloomFilter {

    /** The same as {@link #add(Object)}, without blocking. */
    CompletionStage<Boolean> addAsync(Object key);

    /** The same as {@link #mightContain(Object)}, without blocking. */
    CompletionStage<Boolean> mightContainAsync(Object key);

    /** The same as {@link #addAll(Collection)}, without blocking. */
    CompletionStage<boolean[]> addAllAsync(Collection<?> keys);

    /** The same as {@link #mightContainAll(Collection)}, without blocking. */
    CompletionStage<boolean[]> mightContainAllAsync(Collection<?> keys);

    /** Has Redis delete the filter after this time, counted from now. Adding keys does not change it. */
    void expire(Duration timeToLive);

    /**
     * Deletes the filter, if it exists. Every process that has it open then gets {@link FilterLostException}.
     *
     * @throws FilterLostException if something else has taken the filter's name. That stays as it is.
     */
    void delete();
}
