package dev.bloomguard.spring.internal.intercept.returns;

import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import dev.bloomguard.spring.internal.intercept.returns.Outcome.End;
import dev.bloomguard.spring.internal.mapping.DataAccess.RejectionResult;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * How a guarded method delivers its result, and how it says that a key does not exist. This class serves a result that is
 * there when the method returns. Its two subclasses serve one that comes later.
 *
 * <p>An asynchronous method may read its caller's thread-locals, such as a tenant or a user, and nobody can know which. So it
 * too waits for a confirmation on its caller's thread, and moves to another only if that one must not block.
 */
public sealed class ReturnType permits FutureReturn, ReactorReturn {

    /** What a call does once it has the final verdict on each key that needed confirming: it rejects, or runs the method. */
    @FunctionalInterface
    public interface Sequel {
        @Nullable
        Object run(Verdict[] verdicts) throws Throwable;
    }

    /** A rejection cannot be made to look like a miss, so the method must run after all. */
    @SuppressWarnings("serial") // It never leaves the guard.
    public static final class NoRejectionException extends RuntimeException {

        NoRejectionException() {
            super(null, null, false, false);
        }
    }

    final ValueType value;
    final @Nullable MissException orThrow;
    private final RejectionResult[] frameworks;
    private final boolean asynchronous = getClass() != ReturnType.class;

    ReturnType(ValueType value, @Nullable MissException orThrow, List<RejectionResult> frameworks) {
        this.value = value;
        this.orThrow = orThrow;
        this.frameworks = frameworks.toArray(RejectionResult[]::new);
    }

    /** Reads it from the method. The given data-access frameworks have a part in its rejections. */
    public static ReturnType of(
            AnnotatedMethod<BloomGuarded> method, List<RejectionResult> frameworks, BeanFactory beans) {
        MissException orThrow = MissException.of(method, beans);
        ResolvableType type = seenByAdvice(method);
        Class<?> raw = type.toClass();
        if (FutureReturn.isType(raw)) {
            return new FutureReturn(ValueType.of(type.getGeneric(), method, beans), orThrow, frameworks);
        }
        if (Reactive.isType(raw) && ReactorReturn.isFlux(raw)) {
            if (!(method.annotation().orElse() + method.annotation().missIf()).isBlank()) {
                throw new IllegalArgumentException(
                        "orElse and missIf describe one value, and this method returns a stream of them. Remove them, or return a Mono.");
            }
            return new ReactorReturn(true, ValueType.ROW, orThrow, frameworks);
        }
        if (Reactive.isType(raw)) {
            ValueType value = ValueType.of(type.getGeneric(), method, beans);
            if (method.isSuspending() && orThrow == null) {
                refuseNullForKotlin(method, value);
            }
            return new ReactorReturn(false, value, orThrow, frameworks);
        }
        if (Future.class.isAssignableFrom(raw) || Reactive.isOtherStream(raw)) {
            throw new IllegalArgumentException("The return type " + raw.getSimpleName()
                    + " is not supported. Return a CompletableFuture, a Mono or a Flux.");
        }
        ValueType value = ValueType.of(type, method, beans);
        if (orThrow != null) {
            orThrow.requireDeclaredBy(method.method());
        } else if (!Supertypes.isSpringDataRepository(method.beanType())) {
            // A repository turns that null into an exception, for a rejection as for a miss.
            refuseNullForKotlin(method, value);
        }
        return new ReturnType(value, orThrow, frameworks);
    }

    /**
     * The type of what an interceptor gets from the method. Spring's proxies show a Kotlin {@code suspend} function as a method
     * that returns a {@code Mono}, or a {@code Flux} for a {@code Flow}, and they await what the interceptor returns.
     */
    public static ResolvableType seenByAdvice(AnnotatedMethod<?> method) {
        if (!method.isSuspending()) {
            return method.returnType();
        }
        Stream<String> bridge = Stream.of(
                "org.springframework.aop.framework.CoroutinesUtils",
                "kotlinx.coroutines.reactor.MonoKt",
                "kotlin.reflect.full.KClasses");
        if (!bridge.allMatch(name -> ClassUtils.isPresent(name, ReturnType.class.getClassLoader()))) {
            throw new IllegalArgumentException("A proxy can intercept a suspend function only on Spring Boot 3.2 or"
                    + " later, with kotlinx-coroutines-reactor and kotlin-reflect. Add those, or annotate a plain"
                    + " function.");
        }
        return ReactorReturn.forSuspendedResult(
                method.parameterType(method.parameterCount()).getGeneric());
    }

    private static void refuseNullForKotlin(AnnotatedMethod<BloomGuarded> method, ValueType value) {
        if (KotlinDetector.isKotlinReflectPresent()
                && KotlinDetector.isKotlinType(method.method().getDeclaringClass())
                && !new MethodParameter(method.method(), -1).isOptional()
                && method.annotation().orElse().isBlank()
                && value.hasEmptyForm()
                && value.empty(new Object[0]) == null) {
            throw new IllegalArgumentException("A rejection returns null, which this Kotlin function cannot. Return "
                    + value.type().toClass().getSimpleName() + "?, or describe a miss with orThrow or orElse.");
        }
    }

    /** The result, or what its future or {@code Mono} holds. */
    public ValueType value() {
        return value;
    }

    /** Whether the method does its work only when its result is subscribed to. */
    public boolean isLazy() {
        return this instanceof ReactorReturn;
    }

    /** Whether the caller's thread may wait for other instances. */
    public boolean mayWait() {
        return !asynchronous && !Reactive.isEventLoop();
    }

    /** Whether a rejection of these arguments would have {@linkplain Outcome#ended ended} in the same way. It never throws. */
    public boolean isLikeRejection(@Nullable Object result, @Nullable Throwable failure, @Nullable Object[] arguments) {
        try {
            return orThrow == null
                    ? failure == null && value.isRejection(result, arguments)
                    : failure != null && result == null && orThrow.canImitate(failure, arguments);
        } catch (RuntimeException cannotTell) {
            return false;
        }
    }

    /**
     * Returns or throws what the method would for a key that does not exist.
     *
     * @throws NoRejectionException if the method has to run after all
     */
    public @Nullable Object reject(@Nullable Object[] arguments) throws Throwable {
        Throwable miss = orThrow == null ? null : orThrow.create(arguments);
        Object result = completed(miss == null ? value.empty(arguments) : null, miss);
        for (RejectionResult framework : frameworks) {
            result = framework.instead(result, arguments);
        }
        if (miss != null && !asynchronous) {
            throw miss;
        }
        return result;
    }

    /** A result of this type that has ended already, with the content or else the failure. */
    @Nullable
    Object completed(@Nullable Object content, @Nullable Throwable failure) {
        return content;
    }

    /** Runs the method. */
    public @Nullable Object proceed(MethodInvocation call) throws Throwable {
        // Aspects further in find their call in a thread-local, which Spring sets only while the proxy's method runs.
        return asynchronous ? ExposeInvocationInterceptor.INSTANCE.invoke(call) : call.proceed();
    }

    /** Runs the method, and tells the outcome once that is known. */
    public @Nullable Object proceed(MethodInvocation call, Outcome outcome) throws Throwable {
        try {
            return value.observe(call.proceed(), call.getArguments(), outcome);
        } catch (Throwable failure) {
            observeFailure(failure, outcome);
            throw failure;
        }
    }

    void observeFailure(@Nullable Throwable failure, Outcome outcome) {
        outcome.ended(orThrow != null && orThrow.isInstance(failure) ? End.MISSED : End.UNCLEAR, null, failure);
    }

    /** Has the source asked about these keys, waits in the way that suits this type, and gives the result of the sequel. */
    public @Nullable Object confirm(KeyChecks guard, List<Object> keys, MethodInvocation call, Sequel sequel)
            throws Throwable {
        return sequel.run(guard.confirm(keys));
    }

    /** Makes a step run for each subscription, if the result is lazy. */
    public MethodInterceptor onEachUse(MethodInterceptor step) {
        return step;
    }

    /** Changes the {@link #value} of a result, unless it is null. */
    public @Nullable Object map(@Nullable Object result, UnaryOperator<Object> change) {
        return result == null ? null : change.apply(result);
    }
}
