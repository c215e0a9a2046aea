package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.Verdict;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.intercept.expression.ManyKeys;
import dev.bloomguard.spring.internal.intercept.returns.Containers;
import dev.bloomguard.spring.internal.intercept.returns.Positions;
import dev.bloomguard.spring.internal.intercept.returns.ReturnType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/**
 * How a method takes a collection or an array of keys, and what its result shows about each of them. If 2 is absent,
 * {@code findAllById([1, 2, 3])} runs as {@code findAllById([1, 3])}.
 */
final class GuardedBatch {

    /** Whether the method gets only the keys that are not rejected. Otherwise it gets all or none. */
    final boolean narrows;

    private final ReturnType returns;
    private final int parameter;
    private final Class<?> parameterType;
    private final @Nullable Positions positions;

    /** @param parameter the index of the keys, or -1 if they are not an argument of their own */
    GuardedBatch(ReturnType returns, AnnotatedMethod<BloomGuarded> method, int parameter) {
        this.returns = returns;
        this.parameter = parameter;
        parameterType =
                parameter < 0 ? Object.class : method.parameterType(parameter).toClass();
        positions = method.annotation().positional() ? Positions.of(returns.value(), method) : null;
        // A method with orThrow may throw if any one key is missing.
        narrows = ManyKeys.isType(parameterType)
                && Containers.canCreate(parameterType)
                && !returns.value().isAboutAllKeys()
                && method.annotation().orThrow() == Throwable.class;
    }

    boolean takesAnyIterable() {
        return narrows && parameterType == Iterable.class;
    }

    /** Uses up keys that may be readable only once, and runs the step on a call that has them in a list. */
    @Nullable
    Object withListOf(Object iterable, MethodInvocation call, MethodInterceptor step) throws Throwable {
        List<@Nullable Object> taken = new ArrayList<>();
        try {
            ((Iterable<?>) iterable).forEach(taken::add);
        } catch (RuntimeException failure) {
            // The method reads the keys that the guard has taken, and then runs into the same failure.
            Supplier<@Nullable Object> fail = () -> {
                throw failure;
            };
            Iterable<@Nullable Object> failing =
                    () -> Stream.concat(taken.stream(), Stream.generate(fail).limit(1))
                            .iterator();
            return with(taken.isEmpty() ? iterable : failing, call, returns::proceed);
        }
        return with(taken, call, step);
    }

    /** An argument like the caller's with only these keys, or null if it refuses one of them. */
    @Nullable
    Object inPlaceOf(Object argument, List<@Nullable Object> keys) {
        try {
            return Containers.inPlaceOf(argument, parameterType, keys);
        } catch (RuntimeException refusesAKey) {
            return null;
        }
    }

    /** Runs a step on a call that has other keys. */
    @Nullable
    Object with(Object keys, MethodInvocation call, MethodInterceptor step) throws Throwable {
        Object[] arguments = call.getArguments();
        Object original = arguments[parameter];
        arguments[parameter] = keys;
        try {
            return step.invoke(call);
        } finally {
            // Advice further out, such as a retry, shares the array. A lazy result has a copy, and may read it later.
            if (!returns.isLazy()) {
                arguments[parameter] = original;
            }
        }
    }

    /** Gives the rejected keys their places in a positional result. */
    @Nullable
    Object fill(@Nullable Object result, List<@Nullable Object> keys, Verdict[] verdicts) {
        Positions places = positions;
        return places == null
                ? result
                : returns.map(result, rows -> places.fill(rows, keys, i -> verdicts[i] == Verdict.REJECT));
    }

    /** Tells by a key's index whether it had a row. It is null unless the result shows that, by key or by position. */
    @Nullable
    IntPredicate rowsIn(@Nullable Object result, List<@Nullable Object> keys) {
        if (result instanceof Map<?, ?> rows) {
            return keys.stream().anyMatch(key -> hasRow(rows, key)) ? i -> hasRow(rows, keys.get(i)) : null;
        }
        if (positions == null || result == null || !ManyKeys.canReadAgain(result)) {
            return null;
        }
        List<@Nullable Object> rows = ManyKeys.listOf(result);
        return rows.size() == keys.size() ? i -> !isBlank(rows.get(i)) : null;
    }

    /** For a result that is not empty. A map or a positional result that matches none of the keys proves nothing. */
    boolean hasAnyRow(@Nullable Object result) {
        Iterable<?> rows = result instanceof Collection<?> all
                ? all
                : result != null && ManyKeys.canReadAgain(result) ? ManyKeys.listOf(result) : List.of(true);
        for (Object row : rows) {
            if (!isBlank(row)) {
                return positions == null && !(result instanceof Map);
            }
        }
        return false;
    }

    /** Whether the call would have ended in the same way if its absent keys had been rejected; null if it does not show that. */
    @Nullable
    Boolean isLikeRejection(
            @Nullable Object result,
            @Nullable Throwable failure,
            Object[] arguments,
            List<@Nullable Object> keys,
            IntPredicate isAbsent) {
        long mayExist = IntStream.range(0, keys.size())
                .filter(isAbsent.negate())
                .mapToObj(keys::get)
                .distinct()
                .count();
        if (mayExist > 0 && !narrows) {
            return null;
        }
        boolean blank = positions != null && failure == null && positions.areBlank(result, keys, isAbsent);
        if (blank || (positions != null && narrows)) {
            return blank;
        }
        if (mayExist == 0 || failure != null) {
            return returns.isLikeRejection(result, failure, arguments);
        }
        // A method that makes up a row for each absent key has more rows than keys that may exist.
        int rows = result instanceof Map<?, ?> map
                ? map.size()
                : result instanceof Collection || ObjectUtils.isArray(result)
                        ? ManyKeys.listOf(Objects.requireNonNull(result)).size()
                        : Integer.MAX_VALUE;
        return rows <= mayExist ? true : null;
    }

    private static boolean hasRow(Map<?, ?> rows, @Nullable Object key) {
        try {
            // A map may make up an entry when it is asked for a value.
            return key != null && rows.containsKey(key) && !isBlank(rows.get(key));
        } catch (ClassCastException keyedByAnotherType) {
            return false;
        }
    }

    /** A result may hold a blank for each key that was not found. */
    private static boolean isBlank(@Nullable Object row) {
        return ObjectUtils.isEmpty(row)
                || Objects.equals(row, false)
                || (row instanceof Number count && count.doubleValue() == 0);
    }
}
