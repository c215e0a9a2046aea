package dev.bloomguard.spring.internal.intercept;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.MissMemory;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.caller.Transactions;
import dev.bloomguard.spring.internal.intercept.expression.KeyExpression;
import dev.bloomguard.spring.internal.intercept.expression.ManyKeys;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.util.Assert;

/**
 * The calls of one method that lately found nothing. A miss is stored under its exact arguments and a token for its
 * key's hash. Dropping the token forgets every miss of that key in one step, and so does its eviction.
 */
final class RememberedMisses implements MissMemory {

    private static final int MAX_MISSES = 10_000;

    private final KeyChecks guard;
    private final int parameters;
    private final Cache<Long, Object> tokens;
    private final Cache<Miss, Boolean> misses;
    private final Consumer<String> warning;

    private RememberedMisses(KeyChecks guard, Duration duration, AnnotatedMethod<?> method) {
        this.guard = guard;
        warning = method.warningOnce(RememberedMisses.class);
        parameters = method.parameterCount();
        tokens = bounded().expireAfterAccess(duration).build();
        misses = bounded().expireAfterWrite(duration).build();
        guard.register(this);
    }

    /** Returns null if the annotation asks for none. */
    static @Nullable RememberedMisses of(
            AnnotatedMethod<BloomGuarded> method, KeyExpression key, KeyChecks guard, ConfigurableBeanFactory beans) {
        String written = beans.resolveEmbeddedValue(method.annotation().rememberMisses());
        Duration duration = written == null || written.isBlank() ? Duration.ZERO : durationOf(written.strip());
        if (!duration.isZero() && !key.isComposite() && ManyKeys.isType(key.type())) {
            throw new IllegalArgumentException(
                    "Misses are remembered for single keys, and this key is a collection. Remove rememberMisses.");
        }
        return duration.isZero() ? null : new RememberedMisses(guard, duration, method);
    }

    private static Duration durationOf(String text) {
        try {
            Duration duration = DurationStyle.detectAndParse(text, ChronoUnit.SECONDS);
            Assert.isTrue(!duration.isNegative(), "negative");
            return duration;
        } catch (IllegalArgumentException invalid) {
            throw new IllegalArgumentException(
                    "rememberMisses = \"" + text + "\" is not a length of time. Write it like \"30s\" or \"5m\".");
        }
    }

    private Caffeine<Object, Object> bounded() {
        return Caffeine.newBuilder()
                .maximumSize(MAX_MISSES)
                .executor(Runnable::run)
                .ticker(guard::now);
    }

    private record Miss(Object token, List<@Nullable Object> arguments) {}

    Call call(long hash, @Nullable Object[] arguments) {
        return new Call(hash, arguments);
    }

    @Override
    public void forget(long hash) {
        tokens.invalidate(hash);
    }

    @Override
    public void forgetAll() {
        tokens.invalidateAll();
        misses.invalidateAll();
    }

    /** One call. It costs little unless the filter passes its key, for only then does the guard ask it. */
    final class Call implements BooleanSupplier {

        private final long hash;
        private final @Nullable Object[] arguments;
        private @Nullable List<@Nullable Object> snapshot;
        private long start;
        private boolean mayRemember;

        private Call(long hash, @Nullable Object[] arguments) {
            this.hash = hash;
            this.arguments = arguments;
        }

        /** Whether this call is a remembered miss. It is asked before the method can change its arguments. */
        @Override
        public boolean getAsBoolean() {
            start = guard.now();
            // Such a transaction may have deleted the row, and may yet roll back.
            mayRemember = !Transactions.isReadWrite();
            snapshot = ArgumentSnapshot.of(arguments, parameters);
            Object token = tokens.getIfPresent(hash);
            return token != null && snapshot != null && misses.getIfPresent(new Miss(token, snapshot)) != null;
        }

        /** Does nothing for a call that was never asked, such as one that only a confirmation let pass. */
        void remember() {
            if (!mayRemember) {
                return;
            }
            List<@Nullable Object> values = snapshot;
            if (values != null) {
                guard.remember(
                        hash, start, () -> misses.put(new Miss(tokens.get(hash, it -> new Object()), values), true));
            } else {
                warning.accept(
                        "A miss is not remembered, because its arguments are too large or are not plain values.");
            }
        }
    }
}
