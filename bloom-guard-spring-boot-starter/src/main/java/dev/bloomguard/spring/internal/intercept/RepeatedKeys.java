package dev.bloomguard.spring.internal.intercept;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.spring.internal.intercept.returns.ReturnType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Sends the few absent keys that are asked for again and again to the method's own cache. Without the guard that cache would
 * answer them for nothing, while the guard would confirm each one. The method then runs as if unguarded, so the cache holds
 * no entry that it would not have held anyway.
 *
 * <p>Only {@link #PLACES} new calls go that way in each {@link #PERIOD}, since a flood must not fill the cache. A call that gets
 * past the cache twice in a row shows that the cache keeps no miss. It loses its place, and that period has no more to give.
 */
final class RepeatedKeys {

    private static final int REPEATS = 3;
    private static final int PLACES = 16;
    private static final Duration PERIOD = Duration.ofMinutes(10);

    private static final class Repeat {
        /** Counted without a lock, since a lost count only delays a place. */
        int confirmations;

        volatile boolean hasPlace;

        /** Whether its last run, which has ended, got past the cache. */
        volatile boolean gotPast;
    }

    private final ReturnType returns;
    private final int parameters;
    private final LongSupplier clock;

    /** Keyed by a copy of all the arguments, since the cache's key may be made of any of them. */
    private final Cache<List<@Nullable Object>, Repeat> repeats =
            Caffeine.newBuilder().maximumSize(1_000).executor(Runnable::run).build();

    // Guarded by this.
    private long periodEndsAt;
    private int freePlaces;

    RepeatedKeys(ReturnType returns, int parameters, LongSupplier clock) {
        this.returns = returns;
        this.parameters = parameters;
        this.clock = clock;
        periodEndsAt = clock.getAsLong();
    }

    /** For a call whose key is about to be confirmed. Returns the way through the cache if it has a place, and otherwise null. */
    @Nullable
    MethodInterceptor toCache(MethodInvocation call, InnerAdvice advice) {
        List<@Nullable Object> id = ArgumentSnapshot.of(call.getArguments(), parameters);
        Repeat repeat = id == null ? null : repeats.get(id, same -> new Repeat());
        if (repeat == null || !(repeat.hasPlace || (++repeat.confirmations > REPEATS && givePlace(repeat)))) {
            return null;
        }
        // Calls that overlap may all find the cache empty, so only one that had ended before this one began counts.
        boolean shouldBeCached = repeat.gotPast;
        AtomicBoolean gotPast = new AtomicBoolean();
        MethodInterceptor probe = rest -> {
            gotPast.set(true);
            if (shouldBeCached) {
                takePlaceFrom(repeat);
            }
            return rest.proceed();
        };
        return same -> returns.proceed(
                advice.behindCaches(same, probe), (end, value, failure) -> repeat.gotPast = gotPast.get());
    }

    private synchronized boolean givePlace(Repeat repeat) {
        if (clock.getAsLong() - periodEndsAt >= 0) {
            periodEndsAt = clock.getAsLong() + PERIOD.toNanos();
            freePlaces = PLACES;
        }
        if (!repeat.hasPlace && freePlaces > 0) {
            freePlaces--;
            repeat.gotPast = false;
            repeat.hasPlace = true;
        }
        return repeat.hasPlace;
    }

    private synchronized void takePlaceFrom(Repeat repeat) {
        repeat.hasPlace = false;
        freePlaces = 0;
    }
}
