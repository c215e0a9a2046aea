package dev.bloomguard.spring.internal.intercept;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import dev.bloomguard.spring.internal.intercept.returns.Outcome;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * Checks that a method misses as a rejection would, before any of its calls is rejected. An annotation only guesses that:
 * the method may end in {@code orElseThrow}, return an envelope, or create the row.
 *
 * <pre>
 * on trial    a key that would be rejected runs the method, and if it is still absent afterwards, the result decides
 * matched     keys are rejected, and the audit goes on comparing
 * passing     calls run as if unguarded, with no confirmation, until one ends like a rejection and earns a new trial
 * </pre>
 *
 * <p>A miss often depends on a flag, as in {@code find(id, required)}, or on a fallback that may be null. So each variant of a
 * call has a state of its own: each combination of its other arguments' booleans, enums and nulls.
 */
final class MissCheck {

    /** So many trials may show nothing, as those of a find-or-create do, before the method stops paying for confirmations. */
    private static final int TRIALS = 16;

    private static final Pattern DERIVED =
            Pattern.compile("(?!get(Reference)?ById$)(find|read|get|query|search|stream|count|exists).*By.+");
    private static final Pattern OWN_QUERY = Pattern.compile("Query|NativeQuery|Procedure|Aggregation");

    /** Failures of the database, which say nothing about a miss. */
    private static final Set<String> OUTAGES = Set.of(
            "java.sql.SQLException",
            "java.util.concurrent.CancellationException",
            "org.springframework.dao.DataAccessResourceFailureException",
            "org.springframework.dao.TransientDataAccessException",
            "org.springframework.transaction.TransactionException");

    /**
     * Set while this thread runs an audited call. If a service calls a guarded repository, the inner guard lacks the same key, and
     * its rejection would make every audit look like a miss. So the inner call is audited too.
     */
    private static final ThreadLocal<@Nullable Boolean> AUDITING = new ThreadLocal<>();

    private final KeyChecks guard;
    private final AnnotatedMethod<BloomGuarded> method;
    private final boolean trusted;
    private final int[] otherParameters;
    private final AtomicBoolean warned = new AtomicBoolean();

    /** The variant in which no other argument is true, an enum or null. */
    private final Variant usual;

    /** One that is evicted goes on trial again. */
    private final Cache<Long, Variant> variants =
            Caffeine.newBuilder().maximumSize(1_000).executor(Runnable::run).build();

    /** @param keyParameter the index of the parameter that is the key, or -1 */
    MissCheck(KeyChecks guard, AnnotatedMethod<BloomGuarded> method, ResolvableType value, int keyParameter) {
        this.guard = guard;
        this.method = method;
        trusted = !guard.audits() || isKnown(method, value);
        otherParameters = IntStream.range(0, trusted ? 0 : method.parameterCount())
                .filter(i -> i != keyParameter)
                .toArray();
        usual = new Variant();
    }

    /** Whether a framework writes the method and it returns rows. An aggregate such as {@code sum} may give a value for no row. */
    private static boolean isKnown(AnnotatedMethod<BloomGuarded> method, ResolvableType value) {
        BloomGuarded annotation = method.annotation();
        Method declared = method.override();
        Class<?> owner = declared.getDeclaringClass();
        if (!method.isOnInterfaceOnly()
                || declared.isDefault()
                || annotation.orThrow() != Throwable.class
                || !annotation.orElse().isBlank()
                || annotation.positional()) {
            return false;
        }
        List<Class<?>> marks = Stream.concat(Stream.of(declared.getAnnotations()), Stream.of(owner.getAnnotations()))
                .<Class<?>>map(Annotation::annotationType)
                .toList();
        if (Supertypes.isSpringDataRepository(owner)) {
            return DERIVED.matcher(declared.getName()).matches()
                    && marks.stream()
                            .noneMatch(
                                    it -> OWN_QUERY.matcher(it.getSimpleName()).matches())
                    && !ClassUtils.isPresent(owner.getName() + "Impl", owner.getClassLoader());
        }
        boolean isMapper = marks.stream().anyMatch(it -> it.getName().startsWith("org.apache.ibatis."))
                || Supertypes.include(owner, Set.of("com.baomidou.mybatisplus.core.mapper.Mapper"));
        return isMapper
                && !BeanUtils.isSimpleValueType(
                        (value.toClass() == Optional.class ? value.getGeneric() : value).toClass());
    }

    @SuppressWarnings("EnumOrdinal") // It only tells the constants apart.
    Variant variantOf(@Nullable Object[] arguments) {
        long id = 0;
        for (int parameter : otherParameters) {
            Object argument = arguments[parameter];
            id = id * 1_000_003
                    + (argument instanceof Enum<?> choice
                            ? 3 + choice.ordinal()
                            : argument == null ? 1 : argument instanceof Boolean flag && flag ? 2 : 0);
        }
        return id == 0 ? usual : variants.get(id, same -> new Variant());
    }

    static boolean isOutage(@Nullable Throwable failure) {
        return failure != null
                && (failure instanceof Error
                        || Supertypes.include(failure.getClass(), OUTAGES)
                        || Supertypes.include(
                                NestedExceptionUtils.getMostSpecificCause(failure)
                                        .getClass(),
                                OUTAGES));
    }

    /** It names only classes, since a message or a value may hold a key. */
    private String difference(@Nullable Object value, @Nullable Throwable failure) {
        BloomGuarded annotation = method.annotation();
        String start = method.name() + " does not miss as a rejection would: for an absent key it ";
        if (failure != null) {
            String thrown = failure.getClass().getSimpleName();
            if (value != null) {
                return start + "threw " + thrown + " instead of failing its future; fail the future, and set orThrow";
            }
            return start + "threw " + thrown
                    + (failure.getClass() == annotation.orThrow()
                            ? " with another message or other details than orThrow makes; give its constructor's arguments in orThrowWith"
                            : "; if that is its miss, set orThrow = " + thrown
                                    + ".class, with orThrowWith if its constructor needs arguments");
        }
        if (annotation.positional() || Outcome.OTHER.equals(value)) {
            return start + "returned other rows than a rejection has; leave them out, or guard a method below it";
        }
        return start + "returned "
                + (value == null ? "null" : "a " + value.getClass().getSimpleName())
                + (annotation.orElse().isBlank()
                        ? "; if that is its miss, describe it with orElse"
                        : " that differs from orElse; correct orElse, or say in missIf how to recognise a miss");
    }

    /** The state of one variant of a call. */
    final class Variant {

        private volatile boolean matched = trusted;

        // Written under the lock of this.
        private volatile int trials = TRIALS;
        private volatile String reason =
                method.name() + " has not been seen to miss as a rejection would, with a key that is still absent"
                        + " afterwards; if it creates the row, guard a method that only reads";
        private int likeRejections;

        /** They reject nothing while it is on trial. */
        final KeyChecks checks = guard.auditingWhile(() -> !matched || AUDITING.get() != null);

        /** Why its calls pass, or null. */
        @Nullable
        String whyPassing() {
            return matched || trials > 0 ? null : reason;
        }

        boolean hasMatched() {
            return matched;
        }

        /** Whether its miss is known, so that no result need be compared. */
        boolean isTrusted() {
            return trusted;
        }

        /** Runs an audited call, which uses up a trial unless the variant has matched. */
        @Nullable
        Object audit(MethodInvocation call, MethodInterceptor step) throws Throwable {
            synchronized (this) {
                trials = matched ? trials : Math.max(0, trials - 1);
            }
            Boolean before = AUDITING.get();
            AUDITING.set(true);
            try {
                return step.invoke(call);
            } finally {
                AUDITING.set(before);
            }
        }

        /** Notes how a call ended that had to pass. The likenesses that earn a trial double, in case the trials keep failing. */
        synchronized void watched(boolean likeRejection) {
            if (likeRejection && (Integer.bitCount(++likeRejections) == 1 || likeRejections % 1024 == 0)) {
                trials = Math.max(trials, 1);
            }
        }

        /** Notes how an audited call ended whose keys are still absent. */
        synchronized void missed(boolean likeRejection, @Nullable Object value, @Nullable Throwable failure) {
            if (!likeRejection) {
                reason = difference(value, failure);
                trials = 0;
                if (!warned.getAndSet(true)) {
                    LogFactory.getLog(MissCheck.class)
                            .warn("@BloomGuarded on " + reason + ". Until then its calls pass. This is logged once.");
                }
            }
            matched = likeRejection;
        }
    }
}
