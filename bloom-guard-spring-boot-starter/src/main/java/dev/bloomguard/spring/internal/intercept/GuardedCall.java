package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.spring.internal.expression.KeyExpression;
import dev.bloomguard.spring.internal.expression.ManyKeys;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import dev.bloomguard.spring.internal.returns.Outcome;
import dev.bloomguard.spring.internal.returns.ReturnType;
import java.util.function.BooleanSupplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** The plan of a {@code @BloomGuarded} method. */
final class GuardedCall implements MethodInterceptor {

    private final GuardAccess guard;
    private final RegisteredGuard registered;
    private final KeyExpression expression;
    private final boolean mayBeMany;
    private final ReturnType returns;
    private final BooleanSupplier mayWait;
    private final @Nullable RememberedMisses misses;
    private final BatchLookup batch;

    GuardedCall(
            RegisteredGuard guard,
            KeyExpression expression,
            ReturnType returns,
            @Nullable RememberedMisses misses,
            BatchLookup batch) {
        this.guard = guard.access();
        this.registered = guard;
        this.expression = expression;
        this.mayBeMany = expression.mayBeMany();
        this.returns = returns;
        this.mayWait = returns::mayWait;
        this.misses = misses;
        this.batch = batch;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        if (registered.mayHoldUnflushedKeys()) {
            return passInDoubt(call);
        }
        Object[] arguments = call.getArguments();
        Object key;
        try {
            key = expression.read(arguments, null);
        } catch (Exception failure) {
            expression.warn(failure, "the call passes");
            return passInDoubt(call);
        }
        if (mayBeMany && key != null && ManyKeys.isType(key.getClass())) {
            return batch.invoke(call, key);
        }
        long hash = guard.hash(key);
        RememberedMisses.Call memory = misses == null ? null : misses.call(hash, arguments);
        return switch (guard.check(hash, mayWait, memory)) {
            case REJECT -> returns.reject(arguments);
            case PASS -> returns.proceed(call, new Passed(guard, memory));
            case AUDIT -> returns.proceed(call, new Audited(guard, hash));
            case OPEN, CONFIRM -> call.proceed();
        };
    }

    private @Nullable Object passInDoubt(MethodInvocation call) throws Throwable {
        guard.countOpen();
        return call.proceed();
    }

    private record Passed(GuardAccess guard, RememberedMisses.@Nullable Call memory) implements Outcome {

        @Override
        public void found(@Nullable Object value) {}

        @Override
        public void missed() {
            guard.countFalsePositive();
            if (memory != null) {
                memory.remember();
            }
        }
    }

    private record Audited(GuardAccess guard, long hash) implements Outcome {

        @Override
        public void found(@Nullable Object value) {
            guard.found(hash);
        }

        @Override
        public void missed() {}
    }
}
