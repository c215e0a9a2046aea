package dev.bloomguard.redis;

import static java.util.Collections.singletonList;

import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;

/** What all filters in Redis share: a blocking call starts the same work as its asynchronous form, and waits for it. */
abstract class RedisFilter implements SharedBloomFilter {

    private static final Duration MAX_TIME_TO_LIVE = Duration.ofDays(36_500);

    abstract CompletableFuture<boolean[]> startAdding(Collection<?> keys, boolean mayBlock);

    abstract CompletableFuture<boolean[]> startChecking(Collection<?> keys, boolean mayBlock);

    abstract void expireAfter(long millis);

    @Override
    public boolean add(Object key) {
        return addAll(singletonList(key))[0];
    }

    @Override
    public boolean mightContain(Object key) {
        return mightContainAll(singletonList(key))[0];
    }

    @Override
    public boolean[] addAll(Collection<?> keys) {
        return await(startAdding(keys, true));
    }

    @Override
    public boolean[] mightContainAll(Collection<?> keys) {
        return await(startChecking(keys, true));
    }

    @Override
    public CompletionStage<Boolean> addAsync(Object key) {
        return addAllAsync(singletonList(key)).thenApply(answers -> answers[0]);
    }

    @Override
    public CompletionStage<Boolean> mightContainAsync(Object key) {
        return mightContainAllAsync(singletonList(key)).thenApply(answers -> answers[0]);
    }

    @Override
    public CompletionStage<boolean[]> addAllAsync(Collection<?> keys) {
        return startAdding(keys, false);
    }

    @Override
    public CompletionStage<boolean[]> mightContainAllAsync(Collection<?> keys) {
        return startChecking(keys, false);
    }

    /** PEXPIRE would take 0 as an order to delete. */
    @Override
    public void expire(Duration timeToLive) {
        if (timeToLive.compareTo(Duration.ofMillis(1)) < 0 || timeToLive.compareTo(MAX_TIME_TO_LIVE) > 0) {
            throw new IllegalArgumentException("The time to live must be between 1 ms and 100 years, but is "
                    + timeToLive + ". To remove the filter now, call delete().");
        }
        expireAfter(timeToLive.toMillis());
    }

    /** Waits for a reply, and throws the client's own exception if the call has failed. */
    static <T> T await(CompletableFuture<T> reply) {
        try {
            return reply.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
