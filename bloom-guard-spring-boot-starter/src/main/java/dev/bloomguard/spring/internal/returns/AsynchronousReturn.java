package dev.bloomguard.spring.internal.returns;

import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** A result that comes later. Its caller is not kept waiting, and its method may run on another thread. */
interface AsynchronousReturn extends ReturnType {

    /** Aspects further in find their call in a thread-local, which Spring sets only while the proxy's method runs. */
    @Override
    default @Nullable Object proceed(MethodInvocation call) throws Throwable {
        return ExposeInvocationInterceptor.INSTANCE.invoke(call);
    }

    @Override
    default boolean mayWait() {
        return false;
    }
}
