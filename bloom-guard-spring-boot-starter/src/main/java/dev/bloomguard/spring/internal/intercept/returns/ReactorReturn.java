package dev.bloomguard.spring.internal.intercept.returns;

import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.spring.internal.caller.Transactions;
import dev.bloomguard.spring.internal.intercept.returns.Outcome.End;
import dev.bloomguard.spring.internal.mapping.DataAccess.RejectionResult;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.ResolvableType;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.TransactionContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** A result in a {@code Mono} or a {@code Flux}. It is initialised only where Reactor is present. */
final class ReactorReturn extends ReturnType {

    private final boolean flux;

    ReactorReturn(boolean flux, ValueType value, @Nullable MissException orThrow, List<RejectionResult> frameworks) {
        super(value, orThrow, frameworks);
        this.flux = flux;
    }

    static ResolvableType forSuspendedResult(ResolvableType result) {
        return switch (result.toClass().getName()) {
            case "kotlinx.coroutines.flow.Flow" -> ResolvableType.forClassWithGenerics(Flux.class, result.getGeneric());
            case "kotlin.Unit" -> ResolvableType.forClassWithGenerics(Mono.class, Void.class);
            default -> {
                if (Reactive.isType(result.toClass()) || Reactive.isOtherStream(result.toClass())) {
                    throw new IllegalArgumentException("The function suspends and also returns a "
                            + result.toClass().getSimpleName() + ". Return its value, or remove suspend.");
                }
                yield ResolvableType.forClassWithGenerics(Mono.class, result);
            }
        };
    }

    static boolean isFlux(Class<?> type) {
        return type == Flux.class;
    }

    /** Runs a method that returns a future on a thread that may block. Cancelling the result cancels the method's own future. */
    static CompletableFuture<?> resumeElsewhere(CompletableFuture<Verdict[]> confirmed, Sequel sequel) {
        Function<Verdict[], Mono<?>> rest = verdicts -> {
            try {
                Object future = sequel.run(verdicts);
                return future instanceof CompletionStage<?> stage
                        ? Mono.fromCompletionStage(stage)
                        : Mono.justOrEmpty(future instanceof Future<?> plain ? plain.get() : null);
            } catch (Throwable failure) {
                return Mono.error(
                        failure instanceof ExecutionException && failure.getCause() != null
                                ? failure.getCause()
                                : failure);
            }
        };
        return Mono.fromFuture(confirmed, true)
                .publishOn(Schedulers.boundedElastic())
                .flatMap(rest::apply)
                .toFuture();
    }

    @Override
    Object completed(@Nullable Object content, @Nullable Throwable failure) {
        Mono<?> result = failure != null ? Mono.error(failure) : Mono.justOrEmpty(content);
        return flux ? Flux.from(result) : result;
    }

    /** Decides on each subscription, since in {@code save(row).then(find(id))} the lookup is assembled too early. */
    @Override
    public MethodInterceptor onEachUse(MethodInterceptor step) {
        return call -> deferred(context -> {
            // A read in a serializable transaction locks, even if it finds nothing.
            boolean locks = isInTransaction(context)
                    && Objects.equals(
                            context.get(TransactionContext.class).getCurrentTransactionIsolationLevel(),
                            TransactionDefinition.ISOLATION_SERIALIZABLE);
            // A proxy's invocation can proceed only once.
            MethodInvocation fresh = call instanceof ProxyMethodInvocation once ? once.invocableClone() : call;
            return run(locks ? this::proceed : step, fresh);
        });
    }

    @Override
    public Object proceed(MethodInvocation call, Outcome outcome) {
        Publisher<?> result = run(this::proceed, call);
        return deferred(context -> {
            Outcome told = isInTransaction(context)
                    ? (end, content, failure) -> outcome.ended(end == End.MISSED ? End.UNCLEAR : end, content, failure)
                    : outcome;
            return flux ? observeFirst(result, told) : observe(result, call, told);
        });
    }

    private Mono<?> observe(Publisher<?> result, MethodInvocation call, Outcome outcome) {
        return Mono.from(result)
                .doOnSuccess(content -> value.observeInPlace(content, call.getArguments(), outcome))
                .doOnError(failure -> observeFailure(failure, outcome));
    }

    private Flux<?> observeFirst(Publisher<?> result, Outcome outcome) {
        return Flux.from(result).switchOnFirst((first, all) -> {
            if (first.hasValue()) {
                outcome.ended(End.FOUND, Outcome.OTHER, null);
            } else if (first.isOnComplete()) {
                outcome.ended(End.MISSED, null, null);
            } else {
                observeFailure(first.getThrowable(), outcome);
            }
            return all;
        });
    }

    @Override
    public Object confirm(KeyChecks guard, List<Object> keys, MethodInvocation call, Sequel sequel) {
        Mono<Verdict[]> confirmed = Mono.deferContextual(context -> {
            if (isInTransaction(context)) {
                // The caller's transaction may see rows that the source does not.
                keys.forEach(guard::countOpenInTransaction);
                return Mono.just(Collections.nCopies(keys.size(), Verdict.OPEN).toArray(Verdict[]::new));
            }
            if (!Schedulers.isInNonBlockingThread()) {
                return Mono.just(guard.confirm(keys));
            }
            CompletableFuture<Verdict[]> later = guard.confirmLater(keys);
            return later.isDone()
                    ? Mono.just(later.join())
                    : Mono.fromFuture(later, true).publishOn(Schedulers.parallel());
        });
        Function<Verdict[], Publisher<?>> rest = verdicts -> run(same -> sequel.run(verdicts), call);
        return flux ? confirmed.flatMapMany(rest) : confirmed.flatMap(verdicts -> Mono.from(rest.apply(verdicts)));
    }

    /** Only for a {@code Mono}, since a {@code Flux} has no single value. */
    @Override
    public Object map(@Nullable Object result, UnaryOperator<Object> change) {
        return Mono.from(publisherOf(result)).map(change);
    }

    private Publisher<?> deferred(Function<ContextView, Publisher<?>> onSubscription) {
        return flux
                ? Flux.deferContextual(onSubscription::apply)
                : Mono.deferContextual(context -> Mono.from(onSubscription.apply(context)));
    }

    private static Publisher<?> run(MethodInterceptor step, MethodInvocation call) {
        try {
            return publisherOf(step.invoke(call));
        } catch (Throwable failure) {
            return Mono.error(failure);
        }
    }

    /** Advice on a suspend function may answer with a plain value. */
    private static Publisher<?> publisherOf(@Nullable Object result) {
        return result instanceof Publisher<?> publisher ? publisher : Mono.justOrEmpty(result);
    }

    private static boolean isInTransaction(ContextView context) {
        return Transactions.PRESENT
                && context.hasKey(TransactionContext.class)
                && context.get(TransactionContext.class).isActualTransactionActive();
    }
}
