package dev.bloomguard.spring.internal.returns;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A result in a future. */
public record FutureReturn(ValueType value, @Nullable MissException orThrow) implements ReturnType {

    public static boolean isType(Class<?> type) {
        return type == CompletableFuture.class || type == CompletionStage.class || type == Future.class;
    }

    @Override
    public Object reject(@Nullable Object[] arguments) {
        return orThrow != null
                ? CompletableFuture.failedFuture(orThrow.create())
                : CompletableFuture.completedFuture(value.empty(arguments));
    }

    @Override
    public @Nullable Object proceed(MethodInvocation call, Outcome outcome) throws Throwable {
        Object future = call.proceed();
        if (future instanceof CompletionStage<?> stage) {
            // The caller gets the method's own future, so that cancelling it still works.
            var unused = stage.whenComplete((result, failure) -> {
                if (failure == null) {
                    value.observe(result, outcome);
                } else {
                    MissException.observe(
                            orThrow, failure instanceof CompletionException ? failure.getCause() : failure, outcome);
                }
            });
        }
        return future;
    }

    @Override
    public boolean mayWait() {
        return false;
    }

    @Override
    public boolean isYesOrNo() {
        return value.isYesOrNo();
    }
}
