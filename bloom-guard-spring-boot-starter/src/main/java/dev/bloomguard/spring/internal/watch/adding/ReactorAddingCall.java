package dev.bloomguard.spring.internal.watch.adding;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.spring.internal.caller.Transactions;
import dev.bloomguard.spring.internal.intercept.returns.Reactive;
import dev.bloomguard.spring.internal.watch.adding.RunningWrite.Additions;
import dev.bloomguard.spring.internal.watch.commit.WriteScope;
import java.util.concurrent.atomic.AtomicReference;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ReactiveAdapter;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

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
        this.mayWait = additions.guards().stream().anyMatch(KeyWrites::mayWait);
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

    private Mono<Object> writing(Mono<?> row, Object[] arguments) {
        return writing(row.flux(), arguments).singleOrEmpty();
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
            WriteScope scope = WriteScope.alone();
            if (Transactions.PRESENT) {
                TransactionEnd.hold(context, scope);
            }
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
        return mayWait ? offEventLoop(sharing) : Mono.fromRunnable(sharing);
    }

    /** Runs a step that may wait for other instances, which an event loop must not. */
    private static Mono<Void> offEventLoop(Runnable step) {
        Mono<Void> run = Mono.fromRunnable(step);
        return Mono.defer(
                () -> Schedulers.isInNonBlockingThread() ? run.subscribeOn(Schedulers.boundedElastic()) : run);
    }

    /** Keeps writes open until the transaction in the subscriber's context has ended. */
    private record TransactionEnd(AtomicReference<@Nullable WriteScope> open) implements TransactionSynchronization {

        static void hold(ContextView context, WriteScope scope) {
            context.<TransactionContext>getOrEmpty(TransactionContext.class)
                    .map(TransactionSynchronizationManager::new)
                    .filter(it -> it.isActualTransactionActive() && it.isSynchronizationActive())
                    .ifPresent(it ->
                            it.registerSynchronization(new TransactionEnd(new AtomicReference<>(scope.another()))));
        }

        /** The keys were shared long before, so closing their writes rarely waits, and the subscriber need not. */
        @Override
        public Mono<Void> afterCompletion(int status) {
            WriteScope scope = open.getAndSet(null);
            if (scope != null) {
                var unused = offEventLoop(scope::close).subscribe();
            }
            return Mono.empty();
        }
    }
}
