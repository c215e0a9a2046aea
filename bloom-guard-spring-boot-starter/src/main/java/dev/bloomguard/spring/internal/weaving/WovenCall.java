package dev.bloomguard.spring.internal.weaving;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInvocation;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;

/** A woven method's execution, as an interceptor expects it. It can proceed only until its advice returns. */
final class WovenCall implements MethodInvocation {

    private final ProceedingJoinPoint execution;
    private final Object[] arguments;

    WovenCall(ProceedingJoinPoint execution) {
        this.execution = execution;
        this.arguments = execution.getArgs();
    }

    @Override
    public Method getMethod() {
        return ((MethodSignature) execution.getSignature()).getMethod();
    }

    @Override
    public Object[] getArguments() {
        return arguments;
    }

    @Override
    public @Nullable Object getThis() {
        return execution.getThis();
    }

    @Override
    public AccessibleObject getStaticPart() {
        return getMethod();
    }

    /** A join point shows the caller's arguments, so passing them on unchanged would undo an outer aspect's work. */
    @Override
    public @Nullable Object proceed() throws Throwable {
        Object[] original = execution.getArgs();
        for (int i = 0; i < original.length; i++) {
            if (arguments[i] != original[i]) {
                return execution.proceed(arguments);
            }
        }
        return execution.proceed();
    }
}
