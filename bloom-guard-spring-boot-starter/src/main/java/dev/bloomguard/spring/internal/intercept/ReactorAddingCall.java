package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.internal.returns.Reactive;
import dev.bloomguard.spring.internal.tx.ReactiveTransactions;
import dev.bloomguard.spring.internal.tx.UnjoinedScope;
import dev.bloomguard.spring.internal.tx.WriteScope;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The plan of a {@code @BloomAdd} method whose result is a lazy stream, such as a {@code Mono}: each subscription writes. */
final class ReactorAddingCall implements MethodInterceptor {

    private final Additions additions;
    private final boolean suspends;
    private final @Nullable ReactiveAdapter adapter;
    private final boolean mayWait;

    /** @param adapter for a stream of another library than Reactor, or null */
    ReactorAddingCall(Additions additions, boolean suspends, @Nullable ReactiveAdapter adapter) {
        this.additions = additions;
        this.suspends = suspends;
        this.adapter = adapter;
        this.mayWait = additions.mayWait();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments().clone();
        Object result = suspends ? call.proceed() : assemble(call);
        if (adapter != null && result != null) {
            return adapter.fromPublisher(writing(Flux.from(adapter.toPublisher(result)), arguments));
        }
        if (result instanceof Flux<?> flux) {
            return writing(flux, arguments);
        }
        if (result instanceof Mono<?> mono) {
            return writing(mono, arguments);
        }
        // Advice further in may answer a suspend function with a plain value.
        return suspends ? writing(Mono.justOrEmpty(result), arguments) : result;
    }

    /** The method may start its write without waiting for a subscriber. */
    private @Nullable Object assemble(MethodInvocation call) throws Throwable {
        RunningWrite write = RunningWrite.begin(additions, WriteScope.alone(), call.getArguments());
        try {
            if (!Reactive.isEventLoop()) {
                write.beforeWrite();
            }
            return write.proceed(call);
        } finally {
            var unused = close(write).subscribe();
        }
    }

    private Mono<Object> writing(Mono<?> rows, Object[] arguments) {
        return Mono.usingWhen(
                begin(arguments),
                write -> step(write::beforeWrite)
                        .then(rows.doOnError(failure -> write.fail()))
                        .flatMap(row -> add(write, arguments, row)),
                this::close,
                (write, failure) -> close(write),
                this::cancel);
    }

    private Flux<Object> writing(Flux<?> rows, Object[] arguments) {
        return Flux.usingWhen(
                begin(arguments),
                write -> step(write::beforeWrite)
                        .thenMany(rows.doOnError(failure -> write.fail()))
                        .concatMapDelayError(row -> add(write, arguments, row)),
                this::close,
                (write, failure) -> close(write),
                this::cancel);
    }

    private Mono<RunningWrite> begin(Object[] arguments) {
        return Mono.deferContextual(context -> {
            UnjoinedScope scope = WriteScope.alone();
            ReactiveTransactions.hold(context, scope);
            return Mono.just(RunningWrite.begin(additions, scope, arguments));
        });
    }

    private Mono<Object> add(RunningWrite write, Object[] arguments, Object row) {
        return step(() -> {
                    write.addResult(arguments, row);
                    write.afterWrite();
                })
                .thenReturn(row);
    }

    private Mono<Void> cancel(RunningWrite write) {
        write.fail();
        return close(write);
    }

    private Mono<Void> close(RunningWrite write) {
        return step(write::close);
    }

    private Mono<Void> step(Runnable sharing) {
        return mayWait ? ReactiveTransactions.offEventLoop(sharing) : Mono.fromRunnable(sharing);
    }
}
