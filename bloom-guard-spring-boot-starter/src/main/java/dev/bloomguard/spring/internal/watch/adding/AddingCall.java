package dev.bloomguard.spring.internal.watch.adding;

import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.intercept.expression.KeyExpression;
import dev.bloomguard.spring.internal.intercept.returns.FutureReturn;
import dev.bloomguard.spring.internal.intercept.returns.Reactive;
import dev.bloomguard.spring.internal.intercept.returns.ReturnType;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import dev.bloomguard.spring.internal.watch.adding.RunningWrite.Addition;
import dev.bloomguard.spring.internal.watch.adding.RunningWrite.Additions;
import dev.bloomguard.spring.internal.watch.commit.WriteScope;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/** The plan of a {@code @BloomAdd} method. */
public final class AddingCall {

    private AddingCall() {}

    /** Plans one method from all its annotations. */
    public static MethodInterceptor plan(
            List<AnnotatedMethod<BloomAdd>> annotations,
            GuardRegistry registry,
            ConfigurableListableBeanFactory beans) {
        AnnotatedMethod<BloomAdd> method = annotations.get(0);
        List<Addition> all = annotations.stream()
                .map(each -> each.read(() -> additionOf(each, registry, beans)))
                .toList();
        Additions additions = new Additions(
                all.stream().filter(it -> !it.key().usesResult()).toList(),
                all.stream().filter(it -> it.key().usesResult()).toList(),
                all.stream().map(Addition::guard).toList(),
                all.stream().map(Addition::database).toList(),
                method.isOnInterfaceOnly() && !method.override().isDefault());
        Class<?> type = ReturnType.seenByAdvice(method).toClass();
        if (Reactive.isType(type) || Reactive.lazyAdapterOf(type) != null) {
            return new ReactorAddingCall(additions, method.isSuspending(), Reactive.lazyAdapterOf(type));
        }
        return FutureReturn.isType(type) ? call -> runFuture(additions, call) : call -> run(additions, call);
    }

    private static Addition additionOf(
            AnnotatedMethod<BloomAdd> method, GuardRegistry registry, ConfigurableListableBeanFactory beans) {
        ResolvableType result = valueType(ReturnType.seenByAdvice(method));
        RegisteredGuard guard = registry.named(method.annotation().value().strip());
        KeyExpression key = KeyExpression.of(method.annotation().key(), method, result, beans);
        int parameter = key.parameterWithAKeyInEachElement();
        boolean isIterable = parameter >= 0 && method.parameterType(parameter).toClass() == Iterable.class;
        return new Addition(guard.parts().writes(), guard.database(), key, isIterable ? parameter : -1);
    }

    /** The type of {@code #result}, or null if the method has none that can be read. */
    private static @Nullable ResolvableType valueType(ResolvableType returnType) {
        Class<?> outer = returnType.toClass();
        if (outer == Optional.class || FutureReturn.isType(outer) || Reactive.isType(outer)) {
            return valueType(returnType.getGeneric());
        }
        return outer == void.class || outer == Void.class || Reactive.isOtherStream(outer) ? null : returnType;
    }

    private static @Nullable Object run(Additions additions, MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments();
        Object[] original = arguments.clone();
        try (RunningWrite write =
                RunningWrite.beginWithViews(additions, WriteScope.join(additions.databases()), arguments)) {
            write.beforeWrite();
            Object result = write.proceed(call);
            write.addResult(original, result);
            return result;
        } finally {
            // Advice further out, such as a retry, shares the array.
            System.arraycopy(original, 0, arguments, 0, original.length);
        }
    }

    /** The write may run on another thread, outside the caller's transaction. */
    private static @Nullable Object runFuture(Additions additions, MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments();
        WriteScope scope = WriteScope.alone();
        RunningWrite write = RunningWrite.begin(additions, scope, arguments);
        Object future;
        try {
            write.beforeWrite();
            future = write.proceed(call);
        } catch (Throwable failure) {
            write.close();
            throw failure;
        }
        if (!(future instanceof CompletionStage<?> stage)) {
            try (write) {
                if (future != null) {
                    // A plain Future does not say when it is done.
                    write.fail();
                }
                return future;
            }
        }
        return stage.whenComplete((result, failure) -> {
                    try (write) {
                        scope.holdForThisThreadsTransaction();
                        if (failure != null) {
                            write.fail();
                        }
                        write.addResult(arguments, result);
                    }
                })
                // A stage that the caller cancels is skipped, so the caller gets one further on.
                .thenApply(Function.identity());
    }
}
