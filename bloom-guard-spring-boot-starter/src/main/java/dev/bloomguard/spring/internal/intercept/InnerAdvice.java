package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.spring.internal.annotated.Supertypes;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.ClassUtils;

/**
 * The advice that runs after the guard on one method of a proxy, by what a rejection does about it.
 *
 * @param checks advice that may turn a miss into an exception and does no I/O, so that a rejection runs it too
 * @param unknown the names of the advice that a rejection skips although it is not known to be harmless
 */
record InnerAdvice(List<MethodInterceptor> checks, List<String> unknown) {

    private static final Set<String> CHECKS = Set.of(
            "org.springframework.validation.beanvalidation.MethodValidationInterceptor",
            "org.springframework.data.repository.core.support.MethodInvocationValidator",
            "org.springframework.dao.support.PersistenceExceptionTranslationInterceptor",
            "org.springframework.security.access.intercept.aopalliance.MethodSecurityInterceptor",
            "org.springframework.security.authorization.method.AuthorizationAdvisor");
    private static final Set<String> TRANSACTION =
            Set.of("org.springframework.transaction.interceptor.TransactionInterceptor");

    /** Their advice caches, measures or implements the method, and a rejection is meant to skip it. */
    private static final Pattern KNOWN = Pattern.compile("(org\\.springframework\\.(aop\\.interceptor|boot|cache|data"
            + "|scheduling|transaction)|io\\.micrometer|dev\\.bloomguard\\.spring\\.internal)\\..*");

    /** @param proxy anything but one of Spring's proxies has no advice */
    static InnerAdvice of(@Nullable Object proxy, Method method) {
        InnerAdvice found = new InnerAdvice(new ArrayList<>(), new ArrayList<>());
        boolean inside = false;
        // A repository is a proxy of its own, within the one that has the guard.
        for (Object each = proxy; each instanceof Advised advised; each = AopProxyUtils.getSingletonTarget(each)) {
            Class<?> type = Objects.requireNonNullElse(advised.getTargetClass(), method.getDeclaringClass());
            for (Advisor advisor : advised.getAdvisors()) {
                if (inside && applies(advisor, method, type)) {
                    found.add(advisor.getAdvice(), method, type);
                }
                inside |= advisor.getAdvice() instanceof PlanInterceptor<?> ours && ours.isForLookups();
            }
        }
        return found;
    }

    private static boolean applies(Advisor advisor, Method method, Class<?> type) {
        return !(advisor instanceof PointcutAdvisor pointed)
                || pointed.getPointcut().getMethodMatcher().matches(method, type);
    }

    private void add(Advice advice, Method method, Class<?> type) {
        if (advice instanceof MethodInterceptor interceptor
                && (Supertypes.include(advice.getClass(), CHECKS)
                        || (Supertypes.include(advice.getClass(), TRANSACTION)
                                && Propagation.onlyChecks(advice, method, type)))) {
            checks.add(interceptor);
            return;
        }
        Class<?> owner = advice.getClass().getPackageName().equals("org.springframework.aop.aspectj")
                ? Aspects.classOf(advice)
                : advice.getClass();
        if (!KNOWN.matcher(owner.getName()).matches()) {
            unknown.add(ClassUtils.getShortName(owner));
        }
    }

    /** Loaded only if spring-tx is there. */
    private static final class Propagation {

        /** Whether the advice demands or forbids a transaction, and so never begins one. */
        static boolean onlyChecks(Advice advice, Method method, Class<?> type) {
            TransactionAttributeSource source = ((TransactionInterceptor) advice).getTransactionAttributeSource();
            TransactionAttribute attribute = source == null ? null : source.getTransactionAttribute(method, type);
            return attribute != null
                    && (attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_MANDATORY
                            || attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NEVER);
        }
    }

    /** Loaded only if AspectJ is there. */
    private static final class Aspects {

        static Class<?> classOf(Advice advice) {
            return advice instanceof AbstractAspectJAdvice ofAspect
                    ? ofAspect.getAspectJAdviceMethod().getDeclaringClass()
                    : advice.getClass();
        }
    }
}
