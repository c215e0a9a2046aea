package dev.bloomguard.spring.internal.intercept.returns;

import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.spring.internal.intercept.returns.Outcome.End;
import dev.bloomguard.spring.internal.mapping.DataAccess.RejectionResult;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;

/** A result in a future. */
public final class FutureReturn extends ReturnType {

    FutureReturn(ValueType value, @Nullable MissException orThrow, List<RejectionResult> frameworks) {
        super(value, orThrow, frameworks);
    }

    public static boolean isType(Class<?> type) {
        return type == CompletableFuture.class || type == CompletionStage.class || type == Future.class;
    }

    @Override
    Object completed(@Nullable Object content, @Nullable Throwable failure) {
        return failure != null ? CompletableFuture.failedFuture(failure) : CompletableFuture.completedFuture(content);
    }

    @Override
    public @Nullable Object proceed(MethodInvocation call, Outcome outcome) throws Throwable {
        Object future;
        try {
            future = proceed(call);
        } catch (Throwable thrownAtOnce) {
            outcome.ended(End.UNCLEAR, Outcome.OTHER, thrownAtOnce);
            throw thrownAtOnce;
        }
        if (future instanceof CompletionStage<?> stage) {
            // The caller gets the method's own future, so that cancelling it still works.
            var unused = stage.whenComplete((result, failure) -> {
                if (failure == null) {
                    value.observeInPlace(result, call.getArguments(), outcome);
                } else {
                    observeFailure(failure instanceof CompletionException ? failure.getCause() : failure, outcome);
                }
            });
        } else if (future == null) {
            outcome.ended(End.UNCLEAR, Outcome.OTHER, null);
        }
        return future;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is returned, as an object.
    public @Nullable Object confirm(KeyChecks guard, List<Object> keys, MethodInvocation call, Sequel sequel)
            throws Throwable {
        // A woven call can proceed only until its advice returns, and an exposed proxy is a thread-local.
        boolean canMove = call instanceof ProxyMethodInvocation proxied
                && !(proxied.getProxy() instanceof Advised advised && advised.isExposeProxy());
        if (!Reactive.isEventLoop() || !canMove) {
            return super.confirm(guard, keys, call, sequel);
        }
        CompletableFuture<Verdict[]> confirmed = guard.confirmLater(keys);
        return confirmed.isDone() ? sequel.run(confirmed.join()) : ReactorReturn.resumeElsewhere(confirmed, sequel);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is returned, as an object.
    public @Nullable Object map(@Nullable Object result, UnaryOperator<Object> change) {
        return result instanceof CompletionStage<?> stage
                ? stage.thenApply(content -> content == null ? null : change.apply(content))
                : result;
    }
}
