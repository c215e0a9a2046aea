package dev.bloomguard.spring.internal.intercept.returns;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.intercept.expression.CallExpression;
import dev.bloomguard.spring.internal.intercept.returns.ReturnType.NoRejectionException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/** The exception that {@code orThrow} names, and how to make it. */
final class MissException {

    private final Class<? extends Throwable> type;
    private final List<CallExpression> expressions;
    private final List<Constructor<?>> constructors;
    private final Consumer<String> warning;

    /** Where a message may be written: in the method's class, in the exception's, or in {@code Optional.orElseThrow()}. */
    private final Supplier<String> constants;

    /** The method's own message, once a real miss has shown it. */
    private volatile @Nullable MissMessage message;

    /** Whether a real miss has been imitated. From then on, another message is a difference and nothing to learn. */
    private volatile boolean settled;

    private MissException(AnnotatedMethod<BloomGuarded> method, BeanFactory beans) {
        warning = method.warningOnce(MissException.class);
        type = method.annotation().orThrow();
        constants = SingletonSupplier.of(
                () -> MissMessage.constantsOf(method.override().getDeclaringClass())
                        + MissMessage.constantsOf(this.type)
                        + MissMessage.constantsOf(Optional.class));
        expressions = Arrays.stream(method.annotation().orThrowWith())
                .map(text -> new CallExpression("orThrowWith expression", text, method, null, beans))
                .toList();
        constructors = Arrays.stream(type.getDeclaredConstructors())
                .filter(this::isCandidate)
                .sorted(Comparator.<Constructor<?>>comparingInt(Constructor::getParameterCount)
                        .thenComparing(Constructor::toString))
                .toList();
        // A single expression may give the exception itself, and then needs no constructor.
        if (constructors.isEmpty() && expressions.size() != 1) {
            throw new IllegalArgumentException("A rejection cannot create a " + type.getSimpleName()
                    + (expressions.isEmpty()
                            ? ". Name a concrete class with a constructor that takes nothing, or one String, or give"
                                    + " the constructor's arguments, as in orThrowWith = \"#id\"."
                            : ", since it has no constructor with " + expressions.size() + " parameters. Give"
                                    + " orThrowWith one expression for each parameter."));
        }
    }

    /** Returns null if the annotation names no exception. */
    static @Nullable MissException of(AnnotatedMethod<BloomGuarded> method, BeanFactory beans) {
        if (method.annotation().orThrow() != Throwable.class) {
            return new MissException(method, beans);
        }
        if (method.annotation().orThrowWith().length > 0) {
            throw new IllegalArgumentException("It has orThrowWith but no orThrow. Name the exception's class, as in"
                    + " orThrow = NotFoundException.class.");
        }
        return null;
    }

    private boolean isCandidate(Constructor<?> constructor) {
        boolean fits = constructor.getParameterCount() == expressions.size()
                || (expressions.isEmpty()
                        && Arrays.equals(constructor.getParameterTypes(), new Class<?>[] {String.class}));
        return fits && !Modifier.isAbstract(type.getModifiers()) && constructor.trySetAccessible();
    }

    boolean isInstance(@Nullable Throwable failure) {
        return type.isInstance(failure);
    }

    /** Whether a rejection throws just what the method did. Without {@code orThrowWith}, it first tries to learn the message. */
    boolean canImitate(Throwable real, @Nullable Object[] arguments) {
        if (real.getClass() != type && !(expressions.size() == 1 && type.isInstance(real))) {
            return false;
        }
        return settled ? areAlike(real, create(arguments)) : settle(real, arguments);
    }

    /** The first misses of a flood come at once, and each must be compared with what the one before it has taught. */
    private synchronized boolean settle(Throwable real, @Nullable Object[] arguments) {
        boolean same =
                areAlike(real, create(arguments)) || (!settled && expressions.isEmpty() && learn(real, arguments));
        if (same) {
            settled = true;
        }
        return same;
    }

    private boolean learn(Throwable real, @Nullable Object[] arguments) {
        for (MissMessage candidate :
                MissMessage.candidates(String.valueOf(real.getMessage()), arguments, constants.get())) {
            try {
                if (areAlike(real, createWith(candidate, arguments))) {
                    message = candidate;
                    return true;
                }
            } catch (ReflectiveOperationException | IllegalArgumentException takesNoSuchMessage) {
                // Another may fit.
            }
        }
        return false;
    }

    /** Compares what a caller may act on: class, message, cause, and plain fields such as an error code, but no time. */
    private static boolean areAlike(@Nullable Throwable real, @Nullable Throwable made) {
        if (real == null || made == null || real.getClass() != made.getClass()) {
            return real == null && made == null;
        }
        List<Field> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(
                real.getClass(),
                fields::add,
                field -> BeanUtils.isSimpleValueType(field.getType())
                        && !Temporal.class.isAssignableFrom(field.getType())
                        && !Date.class.isAssignableFrom(field.getType())
                        && field.trySetAccessible());
        return Objects.equals(real.getMessage(), made.getMessage())
                && areAlike(real.getCause(), made.getCause())
                && fields.stream()
                        .allMatch(it ->
                                Objects.equals(ReflectionUtils.getField(it, real), ReflectionUtils.getField(it, made)));
    }

    private Throwable createWith(MissMessage text, @Nullable Object[] arguments) throws ReflectiveOperationException {
        return type.cast(constructors.get(constructors.size() - 1).newInstance(text.with(arguments)));
    }

    /** A proxy would wrap a checked exception that the method does not declare. */
    void requireDeclaredBy(Method method) {
        boolean unchecked = RuntimeException.class.isAssignableFrom(type) || Error.class.isAssignableFrom(type);
        if (!unchecked && Arrays.stream(method.getExceptionTypes()).noneMatch(it -> it.isAssignableFrom(type))) {
            throw new IllegalArgumentException("The method does not declare the checked exception "
                    + type.getSimpleName() + ". Add it to the throws clause, or name an unchecked one.");
        }
    }

    /** @throws NoRejectionException if an expression or the constructor fails */
    Throwable create(@Nullable Object[] arguments) {
        try {
            MissMessage learned = message;
            if (learned != null) {
                return createWith(learned, arguments);
            }
            if (expressions.isEmpty()) {
                Constructor<?> plain = constructors.get(0);
                return type.cast(plain.getParameterCount() == 0 ? plain.newInstance() : plain.newInstance("Not found"));
            }
            return createFrom(
                    expressions.stream().map(it -> it.evaluate(arguments, null)).toArray());
        } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
            warning.accept("A " + type.getSimpleName() + " could not be made ("
                    + failure.getClass().getName() + "), so the call passes. Check orThrowWith against its"
                    + " constructors.");
            throw new NoRejectionException();
        }
    }

    private Throwable createFrom(@Nullable Object[] values) throws ReflectiveOperationException {
        if (values.length == 1 && type.isInstance(values[0])) {
            return type.cast(values[0]);
        }
        for (Constructor<?> constructor : constructors) {
            Class<?>[] types = constructor.getParameterTypes();
            if (IntStream.range(0, types.length).allMatch(i -> ClassUtils.isAssignableValue(types[i], values[i]))) {
                return type.cast(constructor.newInstance(values));
            }
        }
        // With several constructors, a conversion could choose the wrong one.
        if (constructors.size() != 1) {
            throw new NoSuchMethodException();
        }
        Constructor<?> only = constructors.get(0);
        ConversionService conversions = DefaultConversionService.getSharedInstance();
        Arrays.setAll(values, i -> conversions.convert(values[i], only.getParameterTypes()[i]));
        return type.cast(only.newInstance(values));
    }
}
