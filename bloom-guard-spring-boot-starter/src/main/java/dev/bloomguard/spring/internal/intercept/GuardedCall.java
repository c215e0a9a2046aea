package dev.bloomguard.spring.internal.intercept;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Mocks;
import dev.bloomguard.spring.internal.caller.Transactions;
import dev.bloomguard.spring.internal.intercept.expression.KeyExpression;
import dev.bloomguard.spring.internal.intercept.expression.ManyKeys;
import dev.bloomguard.spring.internal.intercept.returns.ReturnType;
import dev.bloomguard.spring.internal.intercept.returns.ReturnType.NoRejectionException;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import java.sql.Connection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;

/**
 * The plan of a {@code @BloomGuarded} method: what stands between its caller and the method. It is made once, and serves every call.
 *
 * <p>Take {@code Optional<User> findById(long id)}, called with 7. {@link KeyExpression} reads the key, the guard gives a
 * {@link Verdict} on it, and a {@link DecidedCall} carries that out. A call with a collection of keys gets a verdict on each.
 *
 * <p>The caller must not be able to tell a rejection from a miss. So a rejection still runs the application's own advice, which
 * {@link InnerAdvice} picks out, and a call passes whenever that cannot be done.
 *
 * <p>A flood consists of rejections. One that the filter decides, on a method with no such advice, is answered here and must
 * allocate nothing.
 */
final class GuardedCall implements MethodInterceptor {

    final String name;
    final KeyChecks guard;
    final ReturnType returns;
    final KeyExpression expression;
    final AdviceByBean adviceByBean;
    final GuardedBatch batch;
    final RepeatedKeys repeats;

    /**
     * The hashes of rejected keys for which the advice went on to find a row, as it may for a key in another case. They pass from
     * then on, since the way from a stand-in to the method may leave out its cache.
     */
    final Cache<Long, Boolean> foundByAdvice =
            Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

    private final BooleanSupplier mustPass;
    private final BooleanSupplier mayWait;
    private final MethodInterceptor standIn;
    private final MissCheck missCheck;
    private final @Nullable RememberedMisses misses;
    private final boolean mayHaveManyKeys;

    /** @throws IllegalArgumentException if the annotation cannot work */
    GuardedCall(
            AnnotatedMethod<BloomGuarded> method,
            GuardRegistry.Target target,
            Mocks mocks,
            ConfigurableBeanFactory beans) {
        name = method.name();
        guard = target.guard().parts().checks();
        mustPass = target.guard().mustPass();
        expression = KeyExpression.of(target.key(), method, null, beans);
        mayHaveManyKeys = expression.mayBeMany();
        misses = RememberedMisses.of(method, expression, guard, beans);
        if (method.annotation().positional() && !mayHaveManyKeys) {
            throw new IllegalArgumentException(
                    "positional is for a collection or an array of keys, and this key is a single one. Remove it.");
        }
        returns = ReturnType.of(method, target.guard().frameworks().rejectionsOf(method), beans);
        mayWait = returns::mayWait;
        standIn = call -> this.returns.reject(call.getArguments());
        adviceByBean = new AdviceByBean(
                method,
                returns.value(),
                target.guard().frameworks().locks(method) ? InnerAdvice.LOCKS : target.obstacle(),
                mocks);
        missCheck = new MissCheck(guard, method, returns.value().type(), expression.parameter());
        repeats = new RepeatedKeys(returns, method.parameterCount(), guard::now);
        batch = new GuardedBatch(returns, method, expression.parameter());
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        return decide(call, adviceByBean.adviceOf(call));
    }

    @Nullable
    Object decide(MethodInvocation call, InnerAdvice advice) throws Throwable {
        Object key;
        try {
            key = expression.read(call.getArguments(), null);
        } catch (Throwable failure) {
            expression.warn(failure, "the call passes");
            return passUnread(call);
        }
        if (callerMaySeeUnknownRows()) {
            guard.countOpenInTransaction(key);
            return returns.proceed(call);
        }
        return decide(call, advice, key);
    }

    private @Nullable Object decide(MethodInvocation call, InnerAdvice advice, @Nullable Object key) throws Throwable {
        Object[] arguments = call.getArguments();
        MissCheck.Variant variant = missCheck.variantOf(arguments);
        String obstacle = obstacle(advice);
        String whyPassing = obstacle != null ? obstacle : variant.whyPassing();
        boolean watched = obstacle == null && whyPassing != null;
        if (mayHaveManyKeys && key != null && ManyKeys.isType(key.getClass())) {
            return decideMany(new DecidedCall(this, call, advice, variant, key, watched), key, whyPassing);
        }
        long hash = guard.hash(key);
        if (advice.isOfApplication() && foundByAdvice.getIfPresent(hash) != null) {
            guard.countPassed();
            return returns.proceed(call);
        }
        RememberedMisses.Call memory = misses == null ? null : misses.call(hash, arguments);
        Verdict verdict = whyPassing != null
                ? guard.checkWithoutRejecting(key, hash, whyPassing)
                : variant.checks.check(key, hash, mayWait, memory);
        if (verdict == Verdict.REJECT && !advice.isOfApplication()) {
            return reject(call, advice);
        }
        return new DecidedCall(this, call, advice, variant, key, watched)
                .carryOut(Collections.singletonList(key), new Verdict[] {verdict}, memory);
    }

    private @Nullable Object decideMany(DecidedCall decided, Object many, @Nullable String whyPassing)
            throws Throwable {
        if (!ManyKeys.canReadAgain(many)) {
            return batch.takesAnyIterable() && !decided.advice.isOfApplication()
                    ? batch.withListOf(many, decided.call, listed -> decide(listed, decided.advice))
                    : passUnread(decided.call);
        }
        List<@Nullable Object> keys;
        try {
            keys = ManyKeys.listOf(many);
        } catch (RuntimeException lazyCollectionFailed) {
            return passUnread(decided.call);
        }
        Verdict[] verdicts = new Verdict[keys.size()];
        BooleanSupplier wait = mayWait;
        for (int i = 0; i < verdicts.length; i++) {
            Object key = keys.get(i);
            verdicts[i] = whyPassing != null
                    ? guard.checkWithoutRejecting(key, guard.hash(key), whyPassing)
                    : decided.variant.checks.check(key, guard.hash(key), wait, null);
            if (verdicts[i] == Verdict.OPEN || verdicts[i] == Verdict.CONFIRM) {
                // If waiting for the other instances was in vain, it is not tried again for each key.
                wait = () -> false;
            }
        }
        return decided.carryOut(keys, verdicts, null);
    }

    /** Answers a rejected call in the place of the method, or runs the method if that cannot be done. */
    @Nullable
    Object reject(MethodInvocation call, InnerAdvice advice) throws Throwable {
        try {
            return advice.isSkippedWhole() ? returns.reject(call.getArguments()) : advice.aroundStandIn(call, standIn);
        } catch (NoRejectionException methodMustRun) {
            return returns.proceed(call);
        }
    }

    private @Nullable Object passUnread(MethodInvocation call) throws Throwable {
        guard.countOpen(
                OpenCause.KEY,
                null,
                "the key of " + name
                        + " could not be read; check its key expression, and give many keys in a Collection");
        return returns.proceed(call);
    }

    /** Whether the table may be renamed, or this thread may hold rows whose keys a guard that learns has not been told. */
    boolean callerMaySeeUnknownRows() {
        try {
            return mustPass.getAsBoolean();
        } catch (RuntimeException cannotTell) {
            return true;
        }
    }

    /** Why this call must run the method whatever its key, or null. */
    private @Nullable String obstacle(InnerAdvice advice) {
        boolean serializable = Objects.equals(Transactions.isolation(), Connection.TRANSACTION_SERIALIZABLE);
        String obstacle = serializable ? InnerAdvice.LOCKS : advice.obstacle();
        return obstacle == null ? null : name + " " + obstacle;
    }
}
