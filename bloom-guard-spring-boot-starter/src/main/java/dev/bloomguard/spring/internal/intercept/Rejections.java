package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.internal.returns.NoRejectionException;
import dev.bloomguard.spring.internal.returns.ReturnType;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ReflectiveMethodInvocation;

/**
 * Answers the rejected calls of one method. A miss would have gone through validation and other checks on its way to the
 * method and back, so a rejection does too: see {@link InnerAdvice}.
 */
final class Rejections {

    private final ReturnType returns;

    /** Found at the first rejection, because only a call shows the proxy. */
    private volatile @Nullable List<Object> checks;

    Rejections(ReturnType returns) {
        this.returns = returns;
    }

    @Nullable
    Object answer(MethodInvocation call) throws Throwable {
        List<Object> known = checks;
        if (known == null) {
            known = findChecks(call);
            checks = known;
        }
        try {
            return known.isEmpty() ? returns.reject(call.getArguments()) : rejectThrough(known, call);
        } catch (NoRejectionException methodMustRun) {
            return returns.proceed(call);
        }
    }

    private List<Object> findChecks(MethodInvocation call) {
        try {
            return List.copyOf(InnerAdvice.of(proxyOf(call), call.getMethod()).checks());
        } catch (RuntimeException pointcutFailed) {
            MethodInterceptor neverReject = rejection -> {
                throw new NoRejectionException();
            };
            return List.of(neverReject);
        }
    }

    private static @Nullable Object proxyOf(MethodInvocation call) {
        return call instanceof ProxyMethodInvocation proxied ? proxied.getProxy() : null;
    }

    private @Nullable Object rejectThrough(List<Object> advice, MethodInvocation call) throws Throwable {
        Object proxy = Objects.requireNonNull(proxyOf(call));
        return new ReflectiveMethodInvocation(
                proxy, call.getThis(), call.getMethod(), call.getArguments(), null, advice) {
            @Override
            protected @Nullable Object invokeJoinpoint() throws Throwable {
                return returns.reject(getArguments());
            }
        }.proceed();
    }
}
