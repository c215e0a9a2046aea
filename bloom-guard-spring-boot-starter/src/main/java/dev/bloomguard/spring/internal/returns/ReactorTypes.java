package dev.bloomguard.spring.internal.returns;

import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.ResolvableType;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Guarded methods that return a {@code Mono} or a {@code Flux}. Loaded only for such a method. */
public final class ReactorTypes {

    private ReactorTypes() {}

    static ReturnType returnType(ResolvableType type, String methodName, @Nullable MissException orThrow) {
        return type.toClass() == Flux.class
                ? new FluxReturn(orThrow)
                : new MonoReturn(ValueType.of(type.getGeneric().toClass(), methodName, orThrow), orThrow);
    }

    /** Decides on each subscription, since in {@code save(row).then(find(id))} the lookup is assembled too early. */
    public static MethodInterceptor onSubscription(MethodInterceptor lookup, AnnotatedMethod<?> method) {
        return method.returnType().toClass() == Flux.class
                ? call -> Flux.defer(() -> run(lookup, call))
                : call -> Mono.defer(() -> Mono.from(run(lookup, call)));
    }

    private static Publisher<?> run(MethodInterceptor lookup, MethodInvocation call) {
        try {
            // A proxy's invocation can proceed only once.
            Object result = lookup.invoke(call instanceof ProxyMethodInvocation once ? once.invocableClone() : call);
            return result == null ? Mono.empty() : (Publisher<?>) result;
        } catch (Throwable failure) {
            return Mono.error(failure);
        }
    }

    private record MonoReturn(ValueType value, @Nullable MissException orThrow) implements ReturnType {

        @Override
        public Object reject(@Nullable Object[] arguments) {
            return orThrow != null ? Mono.error(orThrow.create()) : Mono.justOrEmpty(value.empty(arguments));
        }

        @Override
        public @Nullable Object proceed(MethodInvocation call, Outcome outcome) throws Throwable {
            return call.proceed() instanceof Mono<?> mono
                    ? mono.doOnSuccess(result -> value.observe(result, outcome))
                            .doOnError(failure -> MissException.observe(orThrow, failure, outcome))
                    : null;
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

    private record FluxReturn(@Nullable MissException orThrow) implements ReturnType {

        @Override
        public Object reject(@Nullable Object[] arguments) {
            return orThrow != null ? Flux.error(orThrow.create()) : Flux.empty();
        }

        @Override
        public @Nullable Object proceed(MethodInvocation call, Outcome outcome) throws Throwable {
            if (!(call.proceed() instanceof Flux<?> flux)) {
                return null;
            }
            return flux.switchOnFirst((first, all) -> {
                if (first.hasValue()) {
                    outcome.found(null);
                } else if (first.isOnComplete()) {
                    outcome.missed();
                } else {
                    MissException.observe(orThrow, first.getThrowable(), outcome);
                }
                return all;
            });
        }

        @Override
        public boolean mayWait() {
            return false;
        }

        @Override
        public boolean isYesOrNo() {
            return false;
        }
    }
}
