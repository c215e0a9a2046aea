package dev.bloomguard.spring.internal.returns;

import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import java.lang.reflect.Array;
import java.util.Collection;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.BaseStream;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.NumberUtils;
import org.springframework.util.ReflectionUtils;

/** The empty form of a type: how to make it for a rejection, and how to recognise it in a result. */
public final class ValueType {

    /** An object that is null if there is no row. */
    static final ValueType ROW = new ValueType(ResolvableType.forClass(Object.class), arguments -> null, row -> false);

    private static final Map<Class<?>, Object> CONSTANTS = Map.of(
            Optional.class, Optional.empty(),
            OptionalInt.class, OptionalInt.empty(),
            OptionalLong.class, OptionalLong.empty(),
            OptionalDouble.class, OptionalDouble.empty(),
            Boolean.class, false);
    private static final Map<Class<?>, Supplier<Object>> STREAMS = Map.of(
            Stream.class, Stream::empty,
            IntStream.class, IntStream::empty,
            LongStream.class, LongStream::empty,
            DoubleStream.class, DoubleStream::empty);

    /** Wrappers that a method returns even if there is no row, so that null would be a wrong answer. */
    private static final Set<String> WRAPPERS = Set.of(
            "com.google.common.base.Optional",
            "io.vavr.Value",
            "java.util.Enumeration",
            "java.util.Iterator",
            "java.util.concurrent.Callable",
            "kotlin.sequences.Sequence",
            "org.apache.ibatis.cursor.Cursor",
            "org.springframework.data.geo.GeoResults",
            "org.springframework.data.util.Streamable",
            "org.springframework.http.HttpEntity",
            "org.springframework.web.context.request.async.DeferredResult");

    private final ResolvableType type;
    private final Class<?> boxed;
    private final @Nullable Function<@Nullable Object[], @Nullable Object> empty;
    private final Predicate<Object> isEmpty;

    ValueType(
            ResolvableType type,
            @Nullable Function<@Nullable Object[], @Nullable Object> empty,
            Predicate<Object> isEmpty) {
        this.type = type;
        this.boxed = boxed(type);
        this.empty = empty;
        this.isEmpty = isEmpty;
    }

    private static Class<?> boxed(ResolvableType type) {
        return type.toClass() == void.class ? Void.class : ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
    }

    /** With {@code orThrow}, a type needs no empty form. */
    static ValueType of(ResolvableType type, AnnotatedMethod<?> method, @Nullable MissException orThrow) {
        Class<?> boxed = boxed(type);
        ValueType known = scalar(type, method);
        if (known == null) {
            known = container(type, orThrow);
        }
        if (known != null) {
            return known;
        }
        if (Supertypes.include(boxed, WRAPPERS)) {
            Object none = emptyInstance(boxed);
            return new ValueType(type, none == null ? null : arguments -> none, result -> result.equals(none));
        }
        if (orThrow == null && (type.toClass().isPrimitive() || boxed == Void.class)) {
            throw unsupported(type.toClass());
        }
        return new ValueType(type, arguments -> null, result -> false);
    }

    private static @Nullable ValueType scalar(ResolvableType type, AnnotatedMethod<?> method) {
        Class<?> boxed = boxed(type);
        ValueType content = boxed == Optional.class ? aggregateIn(type.getGeneric(), method) : null;
        if (content != null) {
            Optional<?> none = Optional.ofNullable(content.empty(new Object[0]));
            return new ValueType(
                    type,
                    arguments -> none,
                    result -> ((Optional<?>) result)
                            .filter(content.isEmpty.negate())
                            .isEmpty());
        }
        Object constant = CONSTANTS.get(boxed);
        if (constant != null) {
            return new ValueType(type, arguments -> constant, constant::equals);
        }
        if (NumberUtils.STANDARD_NUMBER_TYPES.contains(boxed) && Aggregates.counts(method)) {
            Number zero = NumberUtils.convertNumberToTargetClass(0, boxed.asSubclass(Number.class));
            return new ValueType(type, arguments -> zero, count -> ((Number) count).doubleValue() == 0);
        }
        // To a repository or a mapper, bytes are the value of one column.
        return boxed == byte[].class && method.isOnInterfaceOnly()
                ? new ValueType(type, arguments -> null, result -> false)
                : null;
    }

    /** A repository or a mapper wraps a count of 0, or a false, like any other value. */
    private static @Nullable ValueType aggregateIn(ResolvableType content, AnnotatedMethod<?> method) {
        boolean aggregate =
                boxed(content) == Boolean.class ? Aggregates.testsExistence(method) : Aggregates.counts(method);
        return aggregate && method.isOnInterfaceOnly() && !method.override().isDefault()
                ? scalar(content, method)
                : null;
    }

    private static @Nullable ValueType container(ResolvableType type, @Nullable MissException orThrow) {
        Class<?> raw = type.toClass();
        Supplier<Object> stream = STREAMS.get(raw);
        if (stream != null) {
            return new ValueType(type, arguments -> stream.get(), result -> false);
        }
        if (raw.isArray()) {
            Object none = Array.newInstance(raw.getComponentType(), 0);
            return new ValueType(type, arguments -> none, result -> Array.getLength(result) == 0);
        }
        if (raw == Iterator.class) {
            return new ValueType(type, arguments -> Collections.emptyIterator(), result -> false);
        }
        if (raw == Iterable.class || Collection.class.isAssignableFrom(raw) || Map.class.isAssignableFrom(raw)) {
            if (orThrow == null && !Containers.canCreate(raw)) {
                throw unsupported(raw);
            }
            return new ValueType(type, arguments -> Containers.create(raw), ValueType::isEmptyContainer);
        }
        return raw.getName().startsWith("org.springframework.data.") ? SpringDataTypes.of(type) : null;
    }

    /** The immutable wrappers of Guava and Vavr have a static method for their empty form. */
    private static @Nullable Object emptyInstance(Class<?> wrapper) {
        return Stream.of("absent", "none", "empty")
                .map(name -> ClassUtils.getStaticMethod(wrapper, name))
                .filter(Objects::nonNull)
                .filter(factory -> wrapper.isAssignableFrom(factory.getReturnType()) && factory.trySetAccessible())
                .findFirst()
                .map(factory -> ReflectionUtils.invokeMethod(factory, null))
                .orElse(null);
    }

    private static IllegalArgumentException unsupported(Class<?> type) {
        return new IllegalArgumentException("A rejection has no " + type.getSimpleName() + " to return. Set orThrow to"
                + " the exception that the method throws for a missing key, or return an Optional or a List.");
    }

    private static boolean isEmptyContainer(Object container) {
        return container instanceof Map<?, ?> map ? map.isEmpty() : ((Collection<?>) container).isEmpty();
    }

    public ResolvableType type() {
        return type;
    }

    /** False for a wrapper whose empty form only the method knows. */
    public boolean hasEmptyForm() {
        return empty != null;
    }

    @Nullable
    Object empty(@Nullable Object[] arguments) {
        return Objects.requireNonNull(empty).apply(arguments);
    }

    /** Whether the result is about all the given keys together, so that leaving one out could change it. */
    public boolean isYesOrNo() {
        return boxed == Boolean.class || boxed == Void.class;
    }

    /** Tells the outcome, and returns what the caller gets in place of the result. It consumes nothing, and never throws. */
    @Nullable
    Object observe(@Nullable Object result, Outcome outcome) {
        try {
            if (boxed == Void.class) {
                outcome.found(null);
            } else if (result == null) {
                outcome.missed();
            } else if (result instanceof BaseStream<?, ?> stream && STREAMS.containsKey(boxed)) {
                return observeStream(stream, outcome);
            } else if (isOpaque(result)) {
                return result;
            } else if (isEmpty.test(result)) {
                outcome.missed();
            } else {
                outcome.found(result);
            }
        } catch (RuntimeException unreadable) {
            // A lazy collection may fail here. That proves nothing, and it is for the caller to run into.
        }
        return result;
    }

    /** Whether looking for a row in it might use it up, or cannot be done. */
    private boolean isOpaque(Object result) {
        return empty == null || boxed == Iterator.class || (boxed == Iterable.class && !(result instanceof Collection));
    }

    private static Object observeStream(BaseStream<?, ?> result, Outcome outcome) {
        AtomicBoolean told = new AtomicBoolean();
        Runnable onElement = () -> {
            if (!told.getAndSet(true)) {
                outcome.found(null);
            }
        };
        if (result instanceof IntStream ints) {
            return ints.peek(element -> onElement.run());
        }
        if (result instanceof LongStream longs) {
            return longs.peek(element -> onElement.run());
        }
        return result instanceof DoubleStream doubles
                ? doubles.peek(element -> onElement.run())
                : ((Stream<?>) result).peek(element -> onElement.run());
    }
}
