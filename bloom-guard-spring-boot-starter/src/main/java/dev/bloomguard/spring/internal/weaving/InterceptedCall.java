package dev.bloomguard.spring.internal.weaving;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A call that proceeds through one more interceptor. */
record InterceptedCall(MethodInterceptor interceptor, MethodInvocation call) implements MethodInvocation {

    @Override
    public @Nullable Object proceed() throws Throwable {
        return interceptor.invoke(call);
    }

    @Override
    public Method getMethod() {
        return call.getMethod();
    }

    @Override
    public Object[] getArguments() {
        return call.getArguments();
    }

    @Override
    public @Nullable Object getThis() {
        return call.getThis();
    }

    @Override
    public AccessibleObject getStaticPart() {
        return call.getStaticPart();
    }
}
