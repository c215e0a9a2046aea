package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.expression.ManyKeys;
import dev.bloomguard.spring.internal.returns.Containers;
import dev.bloomguard.spring.internal.returns.Positions;
import dev.bloomguard.spring.internal.returns.Reactive;
import dev.bloomguard.spring.internal.returns.ReturnType;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** The plan for a guarded call whose key is a collection or an array. */
final class BatchLookup {

    private static final Set<String> VALIDATION = Set.of("jakarta.validation.Constraint", "jakarta.validation.Valid");

    private final Lookup lookup;
    private final ReturnType returns;
    private final int parameter;
    private final Class<?> parameterType;
    private final boolean narrows;
    private final boolean lazy;
    private final @Nullable Positions positions;

    /** With -1 for the parameter, the keys are not an argument of their own, and the method gets all or none. */
    BatchLookup(Lookup lookup, int parameter, AnnotatedMethod<BloomGuarded> method) {
        this.lookup = lookup;
        this.returns = lookup.returns();
        this.parameter = parameter;
        parameterType =
                parameter < 0 ? Object.class : method.parameterType(parameter).toClass();
        lazy = Reactive.isType(ReturnType.seenByAdvice(method).toClass());
        positions = method.annotation().positional() ? Positions.of(returns.value(), method) : null;
        // A method with orThrow may throw if any one key is missing, and a constraint is about all the caller's keys.
        narrows = ManyKeys.isType(parameterType)
                && Containers.canCreate(parameterType)
                && !returns.value().isYesOrNo()
                && method.annotation().orThrow() == Throwable.class
                && !isValidated(method, parameter);
    }

    /** Constraints may be on any declaration of the method, on the parameter, on its elements or across parameters. */
    private static boolean isValidated(AnnotatedMethod<?> method, int parameter) {
        return method.declarations().anyMatch(declaration -> {
            Parameter declared = declaration.getParameters()[parameter];
            Stream<AnnotatedElement> elements =
                    declared.getAnnotatedType() instanceof AnnotatedParameterizedType generic
                            ? Stream.of(generic.getAnnotatedActualTypeArguments())
                            : Stream.empty();
            return Stream.concat(Stream.of(declared, declaration), elements).anyMatch(BatchLookup::hasConstraint);
        });
    }

    private static boolean hasConstraint(AnnotatedElement element) {
        return Arrays.stream(element.getAnnotations())
                .flatMap(it -> Stream.concat(
                        Stream.of(it), Stream.of(it.annotationType().getAnnotations())))
                .map(it -> it.annotationType().getName())
                .anyMatch(name -> VALIDATION.contains(name) || name.startsWith("jakarta.validation.constraints."));
    }

    @Nullable
    Object invoke(MethodInvocation call, Object many) throws Throwable {
        boolean readableOnce = !ManyKeys.canReadAgain(many);
        if (readableOnce && !(narrows && parameterType == Iterable.class)) {
            return lookup.passInDoubt(call, OpenCause.KEY);
        }
        List<@Nullable Object> keys = new ArrayList<>();
        try {
            ManyKeys.forEach(many, keys::add);
        } catch (RuntimeException failure) {
            lookup.guard().countOpen(OpenCause.KEY);
            Object unread = readableOnce && !keys.isEmpty() ? failingAfter(keys, failure) : many;
            return readableOnce ? with(call, unread, returns::proceed) : returns.proceed(call);
        }
        BatchVerdicts verdicts = new BatchVerdicts(lookup, keys, narrows, positions != null);
        List<Object> doubtful = verdicts.toConfirm();
        if (doubtful.isEmpty()) {
            return carryOut(verdicts, call, many);
        }
        return lookup.confirm(call, doubtful, confirmed -> {
            verdicts.settle(confirmed);
            return carryOut(verdicts, call, many);
        });
    }

    /** Lets the method read the keys that the guard has taken, and then run into the same failure. */
    private static Iterable<@Nullable Object> failingAfter(List<@Nullable Object> taken, RuntimeException failure) {
        Supplier<@Nullable Object> fail = () -> {
            throw failure;
        };
        return () ->
                Stream.concat(taken.stream(), Stream.generate(fail).limit(1)).iterator();
    }

    private @Nullable Object carryOut(BatchVerdicts verdicts, MethodInvocation call, Object many) throws Throwable {
        BitSet rejected = verdicts.rejected();
        List<@Nullable Object> keys = verdicts.keys();
        // To some methods no keys at all mean every row, so a call without keys passes.
        if (!keys.isEmpty() && rejected.cardinality() == keys.size()) {
            return filled(lookup.rejections().answer(call), keys, rejected);
        }
        if (ManyKeys.canReadAgain(many) && (!narrows || rejected.isEmpty())) {
            return verdicts.proceed(call);
        }
        Object kept;
        try {
            kept = Containers.inPlaceOf(many, parameterType, verdicts.givenToMethod());
        } catch (RuntimeException refusesAKey) {
            return returns.proceed(call);
        }
        return filled(with(call, kept, verdicts::proceed), keys, rejected);
    }

    /** Runs a step on a call that has other keys. */
    private @Nullable Object with(MethodInvocation call, Object keys, MethodInterceptor step) throws Throwable {
        Object[] arguments = call.getArguments();
        Object original = arguments[parameter];
        arguments[parameter] = keys;
        try {
            return step.invoke(call);
        } finally {
            // Advice further out, such as a retry, shares the array. A lazy result has a copy of it, and may read it
            // later.
            if (!lazy) {
                arguments[parameter] = original;
            }
        }
    }

    private @Nullable Object filled(@Nullable Object result, List<@Nullable Object> keys, BitSet rejected) {
        Positions places = positions;
        return places == null || rejected.isEmpty()
                ? result
                : returns.map(result, rows -> places.fill(rows, keys, rejected));
    }
}
