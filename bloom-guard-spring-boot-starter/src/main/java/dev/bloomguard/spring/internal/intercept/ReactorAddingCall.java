package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.internal.returns.Reactive;
import dev.bloomguard.spring.internal.tx.WriteScope;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The plan of a {@code @BloomAdd} method that returns a {@code Mono} or a {@code Flux}: each subscription is a write. */
record ReactorAddingCall(Additions additions) implements MethodInterceptor {

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments();
        Object result = assemble(call);
        Mono<Additions.Call> begin = Mono.fromSupplier(() -> additions.begin(WriteScope.alone(), arguments));
        if (result instanceof Mono<?> mono) {
            return Mono.usingWhen(
                    begin,
                    adding -> offLoop(adding::beforeWrite).then(mono).flatMap(value -> add(adding, value)),
                    ReactorAddingCall::close,
                    (adding, failure) -> close(adding),
                    ReactorAddingCall::cancel);
        }
        if (result instanceof Flux<?> flux) {
            return Flux.usingWhen(
                    begin,
                    adding -> offLoop(adding::beforeWrite).thenMany(flux).concatMap(value -> add(adding, value)),
                    ReactorAddingCall::close,
                    (adding, failure) -> close(adding),
                    ReactorAddingCall::cancel);
        }
        return result;
    }

    /** The method may start its write without waiting for a subscriber. */
    private @Nullable Object assemble(MethodInvocation call) throws Throwable {
        Additions.Call adding = additions.begin(WriteScope.alone(), call.getArguments());
        try {
            if (!Reactive.isEventLoop()) {
                adding.beforeWrite();
            }
            return call.proceed();
        } finally {
            close(adding).subscribe();
        }
    }

    private static Mono<Object> add(Additions.Call adding, Object value) {
        return offLoop(() -> adding.addResult(value)).thenReturn(value);
    }

    private static Mono<Void> cancel(Additions.Call adding) {
        adding.loseResult();
        return close(adding);
    }

    private static Mono<Void> close(Additions.Call adding) {
        return offLoop(adding::close);
    }

    /** Sharing keys waits, which an event loop must not. */
    private static Mono<Void> offLoop(Runnable step) {
        Mono<Void> run = Mono.fromRunnable(step);
        return Mono.defer(() -> Reactive.isEventLoop() ? run.subscribeOn(Schedulers.boundedElastic()) : run);
    }
}
