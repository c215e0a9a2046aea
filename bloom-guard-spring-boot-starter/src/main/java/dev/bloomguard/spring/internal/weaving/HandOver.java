package dev.bloomguard.spring.internal.weaving;

import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ReflectiveMethodInvocation;

/** The last step of a lookup that has been guarded already: it tells the aspect to let the woven method run. */
final class HandOver implements MethodInterceptor {

    static final HandOver STEP = new HandOver();

    private static final ThreadLocal<@Nullable Object> TARGET = new ThreadLocal<>();

    private HandOver() {}

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        TARGET.set(call.getThis());
        try {
            return call.proceed();
        } finally {
            TARGET.remove();
        }
    }

    /** True once, so that the lookups which the method goes on to make are guarded. */
    static boolean take(Object bean) {
        if (TARGET.get() != bean) {
            return false;
        }
        TARGET.remove();
        return true;
    }

    /** The same call, made to proceed at any later time and on any thread, by calling the method anew. */
    static MethodInvocation deferrable(MethodInvocation call, Object bean) {
        return new ReflectiveMethodInvocation(
                bean, bean, call.getMethod(), call.getArguments(), bean.getClass(), List.of(STEP)) {};
    }
}
