package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.expression.ManyKeys;
import dev.bloomguard.spring.internal.returns.Outcome;
import dev.bloomguard.spring.internal.returns.ReturnType;
import dev.bloomguard.spring.internal.returns.ValueType;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** A guarded call whose key is a collection or an array. */
final class BatchLookup {

    private final GuardAccess guard;
    private final ReturnType returns;
    private final int parameter;
    private final Class<?> parameterType;
    private final boolean replaceable;

    /** With -1 for the parameter, the keys are not an argument of their own, and the method gets all or none. */
    BatchLookup(GuardAccess guard, ReturnType returns, int parameter, AnnotatedMethod<?> method) {
        this.guard = guard;
        this.returns = returns;
        this.parameter = parameter;
        parameterType =
                parameter < 0 ? Object.class : method.parameterType(parameter).toClass();
        replaceable = ManyKeys.isType(parameterType) && (parameterType.isArray() || ValueType.canCreate(parameterType));
    }

    @Nullable
    Object invoke(MethodInvocation call, Object many) throws Throwable {
        boolean readableOnce = many instanceof Iterable && !(many instanceof Collection);
        if (readableOnce && !replaceable) {
            guard.countOpen();
            return call.proceed();
        }
        List<@Nullable Object> keys = ManyKeys.listOf(many);
        boolean narrows = replaceable && !returns.isYesOrNo();
        Verdicts verdicts = new Verdicts();
        List<@Nullable Object> kept = new ArrayList<>();
        for (Object key : keys) {
            if (verdicts.check(key, narrows) != Verdict.REJECT) {
                kept.add(key);
            }
        }
        Object[] arguments = call.getArguments();
        // To some methods no keys at all mean every row.
        if (kept.isEmpty() && !keys.isEmpty()) {
            return returns.reject(arguments);
        }
        if (!readableOnce && (!narrows || kept.size() == keys.size())) {
            return returns.proceed(call, verdicts);
        }
        arguments[parameter] = argumentOf(narrows ? kept : keys, many);
        try {
            return returns.proceed(call, verdicts);
        } finally {
            // Advice further out, such as a retry, shares the array.
            arguments[parameter] = many;
        }
    }

    @SuppressWarnings("unchecked") // The keys come from a collection of the same type.
    private Object argumentOf(List<@Nullable Object> keys, Object original) {
        if (original.getClass().isArray()) {
            Object array = Array.newInstance(original.getClass().getComponentType(), keys.size());
            for (int i = 0; i < keys.size(); i++) {
                Array.set(array, i, keys.get(i));
            }
            return array;
        }
        Collection<@Nullable Object> collection = (Collection<@Nullable Object>)
                (original instanceof SortedSet<?> sorted && parameterType.isAssignableFrom(TreeSet.class)
                        ? new TreeSet<>(sorted.comparator())
                        : ValueType.newContainer(parameterType));
        collection.addAll(keys);
        return collection;
    }

    private record Suspect(@Nullable Object key, long hash) {}

    /** The verdicts on one call's keys, and what its result proves about them. */
    private final class Verdicts implements Outcome {

        private final List<Suspect> suspects = new ArrayList<>();
        private int passed;
        private int open;

        Verdict check(@Nullable Object key, boolean narrows) {
            long hash = guard.hash(key);
            // If waiting for the other instances was in vain, do not wait again for each key.
            Verdict verdict = guard.check(hash, () -> open == 0 && returns.mayWait(), null);
            if (verdict == Verdict.PASS) {
                passed++;
            } else if (verdict == Verdict.OPEN) {
                open++;
            } else if (verdict == Verdict.AUDIT || !narrows) {
                suspects.add(new Suspect(key, hash));
            }
            return verdict;
        }

        @Override
        public void found(@Nullable Object value) {
            if (value instanceof Map<?, ?> rows) {
                suspects.stream().filter(it -> hasRow(rows, it.key())).forEach(it -> guard.found(it.hash()));
            } else if (passed + open == 0 && !suspects.isEmpty() && !holdsOnlyBlanks(value)) {
                guard.found(suspects.stream().mapToLong(Suspect::hash).toArray());
            }
        }

        @Override
        public void missed() {
            for (int i = 0; i < passed; i++) {
                guard.countFalsePositive();
            }
        }
    }

    private static boolean hasRow(Map<?, ?> rows, @Nullable Object key) {
        try {
            return key != null && !isBlank(rows.get(key));
        } catch (ClassCastException keyedByAnotherType) {
            return false;
        }
    }

    private static boolean holdsOnlyBlanks(@Nullable Object value) {
        return (value instanceof Collection
                        || (value != null && value.getClass().isArray()))
                && ManyKeys.listOf(value).stream().allMatch(BatchLookup::isBlank);
    }

    /** A result may hold a blank for each key that was not found. */
    private static boolean isBlank(@Nullable Object row) {
        return ObjectUtils.isEmpty(row)
                || Objects.equals(row, false)
                || (row instanceof Number count && count.doubleValue() == 0);
    }
}
