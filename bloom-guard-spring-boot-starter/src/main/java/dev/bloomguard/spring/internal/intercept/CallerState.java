package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.ApplicationClasses;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.NativeDetector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Tells whether an asynchronous method must run on its caller's thread, because that thread holds something that the
 * method may read: a request, a user, a locale or a tenant. No thread-local is copied, since only the application knows
 * which of them are safe to share. Such a caller waits for its confirmation, as that of a plain method does.
 */
final class CallerState {

    /** Each is a class and a chain of getters, the first of them static. */
    private static final List<List<String>> KNOWN_HOLDERS = List.of(
            List.of("org.springframework.web.context.request.RequestContextHolder", "getRequestAttributes"),
            List.of("org.springframework.context.i18n.LocaleContextHolder", "getLocaleContext"),
            List.of(
                    "org.springframework.security.core.context.SecurityContextHolder",
                    "getContext",
                    "getAuthentication"),
            List.of("org.apache.shiro.util.ThreadContext", "getSubject"),
            List.of("com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder", "peek"));

    private final ConfigurableListableBeanFactory beans;
    private final Map<String, List<Callable<@Nullable Object>>> byPackage = new ConcurrentHashMap<>();
    private final Map<ThreadLocal<?>, Optional<Object>> initialValues = new ConcurrentHashMap<>();

    CallerState(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    /** The test for the calls of one method. */
    Predicate<MethodInvocation> bindsCallsOf(AnnotatedMethod<?> method) {
        // Under @Async the guard runs on the executor's thread, which waits for the method's future in any case.
        if (NativeDetector.inNativeImage()
                || AnnotatedElementUtils.hasAnnotation(method.override(), Async.class)
                || AnnotatedElementUtils.hasAnnotation(method.beanType(), Async.class)) {
            return call -> true;
        }
        List<Callable<@Nullable Object>> holders = new ArrayList<>();
        KNOWN_HOLDERS.forEach(chain -> addKnown(chain, holders));
        for (String name : packagesAround(method)) {
            holders.addAll(byPackage.computeIfAbsent(name, this::threadLocalsIn));
        }
        return call -> !canMove(call) || holders.stream().anyMatch(CallerState::holdsSomething);
    }

    private List<String> packagesAround(AnnotatedMethod<?> method) {
        List<String> packages = new ArrayList<>(ApplicationClasses.packages(beans));
        String own = method.override().getDeclaringClass().getPackageName();
        if (packages.stream().noneMatch(name -> (own + ".").startsWith(name + "."))) {
            packages.add(own);
        }
        return packages;
    }

    /** A woven call can proceed only until its advice returns, and an exposed proxy is itself a thread-local. */
    private static boolean canMove(MethodInvocation call) {
        return call instanceof ProxyMethodInvocation proxied
                && !(proxied.getProxy() instanceof Advised advised && advised.isExposeProxy());
    }

    private static boolean holdsSomething(Callable<@Nullable Object> holder) {
        try {
            return !ObjectUtils.isEmpty(holder.call());
        } catch (Exception | LinkageError cannotTell) {
            return true;
        }
    }

    private void addKnown(List<String> chain, List<Callable<@Nullable Object>> holders) {
        if (!ClassUtils.isPresent(chain.get(0), beans.getBeanClassLoader())) {
            return;
        }
        Class<?> owner = ClassUtils.resolveClassName(chain.get(0), beans.getBeanClassLoader());
        Callable<@Nullable Object> holder = () -> null;
        for (String name : chain.subList(1, chain.size())) {
            Method getter = ReflectionUtils.findMethod(owner, name);
            if (getter == null) {
                holders.add(() -> true);
                return;
            }
            Callable<@Nullable Object> before = holder;
            holder = () -> getter.invoke(before.call());
            owner = getter.getReturnType();
        }
        holders.add(holder);
    }

    private List<Callable<@Nullable Object>> threadLocalsIn(String packageName) {
        try {
            return ApplicationClasses.threadLocalsIn(packageName, beans.getBeanClassLoader()).stream()
                    .map(this::holderOf)
                    .toList();
        } catch (IOException | RuntimeException | LinkageError cannotTell) {
            return List.of(() -> true);
        }
    }

    private Callable<@Nullable Object> holderOf(Field field) {
        ReflectionUtils.makeAccessible(field);
        if (Modifier.isStatic(field.getModifiers())) {
            return () -> valueOf(field, null);
        }
        return () -> {
            for (String name : beans.getBeanNamesForType(field.getDeclaringClass(), false, true)) {
                Object bean = beans.getSingleton(name);
                Object target = bean == null ? null : AopProxyUtils.getSingletonTarget(bean);
                Object value = bean == null ? null : valueOf(field, target != null ? target : bean);
                if (!ObjectUtils.isEmpty(value)) {
                    return value;
                }
            }
            return null;
        };
    }

    /** Null if the thread-local holds what it would on any other thread. */
    private @Nullable Object valueOf(Field field, @Nullable Object owner) throws IllegalAccessException {
        if (!(field.get(owner) instanceof ThreadLocal<?> local)) {
            return null;
        }
        Object value = local.get();
        return value != null
                        && Optional.of(value).equals(initialValues.computeIfAbsent(local, CallerState::onANewThread))
                ? null
                : value;
    }

    private static Optional<Object> onANewThread(ThreadLocal<?> local) {
        return CompletableFuture.supplyAsync(
                        () -> Optional.<Object>ofNullable(local.get()),
                        task -> GuardRuntime.threads("bloom-guard-probe")
                                .newThread(task)
                                .start())
                .join();
    }
}
