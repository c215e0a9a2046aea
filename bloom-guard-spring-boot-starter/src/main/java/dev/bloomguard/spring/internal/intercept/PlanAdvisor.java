package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethods;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Applies an interceptor through Spring's proxies. */
@SuppressWarnings("serial") // Guards belong to one process.
public final class PlanAdvisor extends StaticMethodMatcherPointcutAdvisor {

    private final AnnotatedMethods<?> methods;

    public PlanAdvisor(PlanInterceptor<?> interceptor, int order) {
        super(interceptor);
        methods = interceptor.methods();
        setOrder(order);
        setClassFilter(type -> {
            methods.in(type).forEach(PlanAdvisor::checkReach);
            return !methods.in(type).isEmpty();
        });
    }

    @Override
    public boolean matches(Method method, Class<?> beanType) {
        return !methods.on(method, beanType).isEmpty();
    }

    /** Refuses methods that a proxy would silently leave alone, in beans that are not created yet too. */
    public void checkReach(ConfigurableListableBeanFactory beans) {
        methods.in(beans).forEach(PlanAdvisor::checkReach);
    }

    private static void checkReach(AnnotatedMethod<?> found) {
        int modifiers = found.modifiersAgainstProxies();
        if (modifiers != 0) {
            throw new IllegalStateException(found.place() + ": The method is " + Modifier.toString(modifiers)
                    + ", so a proxy cannot intercept it. Make it a public instance method that is not final, or"
                    + " weave it with bloom-guard.advice-mode=aspectj.");
        }
    }
}
