package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.internal.returns.FutureReturn;
import dev.bloomguard.spring.internal.returns.Reactive;
import dev.bloomguard.spring.internal.tx.WriteScope;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** The plan of a {@code @BloomAdd} method. */
final class AddingCall {

    private AddingCall() {}

    static MethodInterceptor of(Additions additions, Class<?> returnType) {
        if (Reactive.isType(returnType)) {
            return new ReactorAddingCall(additions);
        }
        return FutureReturn.isType(returnType) ? call -> runFuture(additions, call) : call -> run(additions, call);
    }

    /** The type of {@code #result}, or null if the method has none that can be read. */
    static @Nullable ResolvableType valueType(ResolvableType returnType) {
        Class<?> outer = returnType.toClass();
        if (outer == Optional.class || FutureReturn.isType(outer) || Reactive.isType(outer)) {
            return valueType(returnType.getGeneric());
        }
        return outer == void.class || outer == Void.class || Reactive.isOtherStream(outer) ? null : returnType;
    }

    private static @Nullable Object run(Additions additions, MethodInvocation call) throws Throwable {
        try (Additions.Call adding = additions.begin(WriteScope.join(additions.databases()), call.getArguments())) {
            adding.beforeWrite();
            Object result = call.proceed();
            adding.addResult(result);
            return result;
        }
    }

    /** The write may run on another thread, outside the caller's transaction. */
    private static @Nullable Object runFuture(Additions additions, MethodInvocation call) throws Throwable {
        Additions.Call adding = additions.begin(WriteScope.alone(), call.getArguments());
        Object future;
        try {
            adding.beforeWrite();
            future = call.proceed();
        } catch (Throwable failure) {
            adding.close();
            throw failure;
        }
        if (!(future instanceof CompletionStage<?> stage)) {
            try (adding) {
                if (future != null) {
                    adding.loseResult();
                }
                return future;
            }
        }
        return stage.whenComplete((result, failure) -> {
                    try (adding) {
                        if (failure instanceof CancellationException) {
                            adding.loseResult();
                        }
                        adding.addResult(result);
                    }
                })
                // A stage that the caller cancels is skipped, so the caller gets one further on.
                .thenApply(Function.identity());
    }
}
