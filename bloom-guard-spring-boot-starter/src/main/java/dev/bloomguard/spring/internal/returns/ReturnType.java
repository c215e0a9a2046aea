package dev.bloomguard.spring.internal.returns;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.access.RejectionResult;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;

/** How a guarded method says that a key does not exist. */
public interface ReturnType {

    static ReturnType of(AnnotatedMethod<BloomGuarded> method, List<RejectionResult> frameworks) {
        ReturnType returns = of(method);
        for (RejectionResult framework : frameworks) {
            returns = new FrameworkReturn(returns, framework);
        }
        return returns;
    }

    private static ReturnType of(AnnotatedMethod<BloomGuarded> method) {
        ResolvableType type = method.returnType();
        MissException orThrow = MissException.of(method.annotation().orThrow());
        String name = method.method().getName();
        if (FutureReturn.isType(type.toClass())) {
            return new FutureReturn(ValueType.of(type.getGeneric().toClass(), name, orThrow), orThrow);
        }
        if (Reactive.isType(type.toClass())) {
            return ReactorTypes.returnType(type, name, orThrow);
        }
        if (Future.class.isAssignableFrom(type.toClass()) || Reactive.isOtherStream(type.toClass())) {
            throw new IllegalArgumentException(
                    "The return type " + type.toClass().getSimpleName() + " is not supported." + " Return a "
                            + CompletableFuture.class.getSimpleName() + ", a Mono or a Flux.");
        }
        ValueType value = ValueType.of(type.toClass(), name, orThrow);
        if (orThrow != null) {
            orThrow.requireDeclaredBy(method.method());
        } else if (kotlinForbidsNull(method.method()) && value.empty(new Object[0]) == null) {
            throw new IllegalArgumentException("A rejection returns null, which this Kotlin function cannot. Return "
                    + type.toClass().getSimpleName() + "?, or set orThrow to the exception for a missing key.");
        }
        return new PlainReturn(value, orThrow);
    }

    private static boolean kotlinForbidsNull(Method method) {
        return KotlinDetector.isKotlinReflectPresent()
                && KotlinDetector.isKotlinType(method.getDeclaringClass())
                && !new MethodParameter(method, -1).isOptional();
    }

    /** Returns or throws what the method would for a key that does not exist. */
    @Nullable
    Object reject(@Nullable Object[] arguments) throws Throwable;

    /** Runs the method, and tells the outcome once that is known. */
    @Nullable
    Object proceed(MethodInvocation call, Outcome outcome) throws Throwable;

    /** Whether the caller's thread may wait for other instances. */
    boolean mayWait();

    /** Whether the result is about all the given keys together, so that leaving one out could change it. */
    boolean isYesOrNo();
}
