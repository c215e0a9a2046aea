package dev.bloomguard.spring.internal.returns;

import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A result that is there when the method returns. */
record PlainReturn(ValueType value, @Nullable MissException orThrow) implements ReturnType {

    @Override
    public @Nullable Object reject(@Nullable Object[] arguments) throws Throwable {
        if (orThrow != null) {
            throw orThrow.create();
        }
        return value.empty(arguments);
    }

    @Override
    public @Nullable Object proceed(MethodInvocation call, Outcome outcome) throws Throwable {
        try {
            return value.observe(call.proceed(), outcome);
        } catch (Throwable failure) {
            MissException.observe(orThrow, failure, outcome);
            throw failure;
        }
    }

    @Override
    public boolean mayWait() {
        return !Reactive.isEventLoop();
    }

    @Override
    public boolean isYesOrNo() {
        return value.isYesOrNo();
    }
}
