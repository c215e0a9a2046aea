package dev.bloomguard.spring.internal.mybatis;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Stand-ins for JDBC's objects. */
final class Proxies {

    private static final Object[] NO_ARGUMENTS = {};

    @FunctionalInterface
    interface Handler {

        @Nullable
        Object handle(Method method, Object[] arguments) throws Throwable;
    }

    private Proxies() {}

    static <T> T of(Class<T> type, Handler handler) {
        return type.cast(Proxy.newProxyInstance(
                Proxies.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getName().equals("equals")) {
                        return proxy == arguments[0];
                    }
                    return handler.handle(method, arguments == null ? NO_ARGUMENTS : arguments);
                }));
    }

    static @Nullable Object call(Object target, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException failure) {
            throw failure.getTargetException();
        }
    }

    /** Calls a method that takes SQL, or else its overload for arguments that ask for generated keys. */
    static @Nullable Object callAsking(Object target, Method method, Object[] arguments) throws Throwable {
        if (arguments.length != 2) {
            return call(target, method, arguments);
        }
        Class<?> request = arguments[1] instanceof Integer ? int.class : arguments[1].getClass();
        return call(target, method.getDeclaringClass().getMethod(method.getName(), String.class, request), arguments);
    }
}
