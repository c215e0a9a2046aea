package dev.bloomguard.spring.internal.intercept;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Mocks;
import dev.bloomguard.spring.internal.intercept.returns.ValueType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** What one guarded method meets in each bean that has it. Only a call shows the proxy, so this is found at the first one. */
final class AdviceByBean {

    private static final String TRANSACTIONAL = "org.springframework.transaction.annotation.Transactional";

    private final AnnotatedMethod<BloomGuarded> method;
    private final Mocks mocks;

    /** Why every call must pass, in words that follow the method's name; or null. */
    private final @Nullable String obstacle;

    /** Weak keys are compared by identity. */
    private final Cache<Object, InnerAdvice> byBean =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

    /** Most methods have one bean, which this finds without an allocation. */
    private volatile @Nullable Entry first;

    private record Entry(WeakReference<Object> bean, InnerAdvice advice) {}

    /** @param known why every call must pass, if a data-access framework knows a reason */
    AdviceByBean(AnnotatedMethod<BloomGuarded> method, ValueType result, @Nullable String known, Mocks mocks) {
        this.method = method;
        this.mocks = mocks;
        if (!result.hasEmptyForm() && method.annotation().orThrow() == Throwable.class) {
            obstacle = "alone knows which " + result.type().toClass().getSimpleName()
                    + " stands for a missing key; set orElse or orThrow, or guard a method that returns an Optional or a List";
            warn(obstacle);
        } else {
            obstacle = beginsSerializable(method) ? InnerAdvice.LOCKS : known;
        }
    }

    /** A woven transaction is in no proxy's advice, so its annotation must tell. */
    private static boolean beginsSerializable(AnnotatedMethod<?> method) {
        return Stream.of(method.override(), method.beanType())
                .map(it -> MergedAnnotations.from(it, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                        .get(TRANSACTIONAL))
                .filter(MergedAnnotation::isPresent)
                .findFirst()
                .flatMap(it -> it.getValue("isolation"))
                .filter(isolation -> isolation.toString().equals("SERIALIZABLE"))
                .isPresent();
    }

    InnerAdvice adviceOf(MethodInvocation call) {
        Object bean = beanOf(call);
        Entry known = first;
        if (known != null && known.bean.refersTo(bean)) {
            return known.advice;
        }
        InnerAdvice advice = byBean.getIfPresent(bean);
        if (advice == null) {
            advice = find(bean, call.getMethod());
            remember(bean, advice);
        }
        return advice;
    }

    /** Lets every later call of this bean pass. */
    void block(MethodInvocation call, String obstacle) {
        remember(beanOf(call), InnerAdvice.blockedBy(obstacle));
        warn(obstacle);
    }

    private void warn(String obstacle) {
        LogFactory.getLog(AdviceByBean.class)
                .warn(method.place() + ": Every call passes, because the method " + obstacle + ".");
    }

    private synchronized void remember(Object bean, InnerAdvice advice) {
        byBean.put(bean, advice);
        Entry known = first;
        if (known == null || known.bean.refersTo(bean)) {
            first = new Entry(new WeakReference<>(bean), advice);
        }
    }

    private static Object beanOf(MethodInvocation call) {
        return call instanceof ProxyMethodInvocation proxied
                ? proxied.getProxy()
                : Objects.requireNonNull(call.getThis());
    }

    private InnerAdvice find(Object bean, Method invoked) {
        try {
            if (mocks.mayAnswerFor(bean, method)) {
                return InnerAdvice.blockedBy("may be answered by a mock or a spy");
            }
            return obstacle != null
                    ? InnerAdvice.blockedBy(obstacle)
                    : InnerAdvice.of(bean, invoked, method.annotation().orThrow() != Throwable.class);
        } catch (RuntimeException pointcutFailed) {
            return InnerAdvice.blockedBy("has advice that could not be read ("
                    + pointcutFailed.getClass().getName() + ")");
        }
    }
}
