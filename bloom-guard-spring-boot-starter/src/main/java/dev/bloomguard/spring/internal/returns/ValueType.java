package dev.bloomguard.spring.internal.returns;

import java.lang.reflect.Array;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.BaseStream;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CollectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.NumberUtils;

/** The empty form of a type: how to make it for a rejection, and how to recognise it in a result. */
public final class ValueType {

    private static final Pattern COUNTING = Pattern.compile("count(?!\\p{Ll}).*");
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

    private final Class<?> type;
    private final Function<@Nullable Object[], @Nullable Object> empty;
    private final Predicate<Object> isEmpty;

    ValueType(Class<?> type, Function<@Nullable Object[], @Nullable Object> empty, Predicate<Object> isEmpty) {
        this.type = type;
        this.empty = empty;
        this.isEmpty = isEmpty;
    }

    /** With {@code orThrow}, a type needs no empty form. */
    static ValueType of(Class<?> declared, String methodName, @Nullable MissException orThrow) {
        Class<?> type = declared == void.class ? Void.class : ClassUtils.resolvePrimitiveIfNecessary(declared);
        Object constant = CONSTANTS.get(type);
        if (constant != null) {
            return new ValueType(type, arguments -> constant, constant::equals);
        }
        if (NumberUtils.STANDARD_NUMBER_TYPES.contains(type)
                && COUNTING.matcher(methodName).matches()) {
            Number zero = NumberUtils.convertNumberToTargetClass(0, type.asSubclass(Number.class));
            return new ValueType(type, arguments -> zero, count -> ((Number) count).doubleValue() == 0);
        }
        Supplier<Object> stream = STREAMS.get(type);
        if (stream != null) {
            return new ValueType(type, arguments -> stream.get(), result -> false);
        }
        if (type.isArray()) {
            Object none = Array.newInstance(type.getComponentType(), 0);
            return new ValueType(type, arguments -> none, result -> Array.getLength(result) == 0);
        }
        if (type == Iterable.class || Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type)) {
            if (orThrow == null && !canCreate(type)) {
                throw unsupported(declared);
            }
            return new ValueType(type, arguments -> newContainer(type), ValueType::isEmptyContainer);
        }
        ValueType page = type.getName().startsWith("org.springframework.data.") ? SpringDataTypes.of(type) : null;
        if (page != null) {
            return page;
        }
        if (orThrow == null && (declared.isPrimitive() || type == Void.class)) {
            throw unsupported(declared);
        }
        return new ValueType(type, arguments -> null, result -> false);
    }

    private static IllegalArgumentException unsupported(Class<?> type) {
        return new IllegalArgumentException("A rejection has no " + type.getSimpleName() + " to return. Set orThrow to"
                + " the exception that the method throws for a missing key, or return an Optional or a List.");
    }

    public static boolean canCreate(Class<?> container) {
        try {
            return container.isInstance(newContainer(container));
        } catch (IllegalArgumentException noConstructor) {
            return false;
        }
    }

    /** A new, mutable collection or map that keeps its order if its type allows. */
    public static Object newContainer(Class<?> type) {
        if (type.isAssignableFrom(ArrayList.class)) {
            return new ArrayList<>();
        }
        if (type.isAssignableFrom(ArrayDeque.class)) {
            return new ArrayDeque<>();
        }
        return Map.class.isAssignableFrom(type)
                ? CollectionFactory.createMap(type, 0)
                : CollectionFactory.createCollection(type, 0);
    }

    private static boolean isEmptyContainer(Object container) {
        return container instanceof Map<?, ?> map ? map.isEmpty() : ((Collection<?>) container).isEmpty();
    }

    @Nullable
    Object empty(@Nullable Object[] arguments) {
        return empty.apply(arguments);
    }

    boolean isYesOrNo() {
        return type == Boolean.class || type == Void.class;
    }

    /** Tells the outcome, and returns what the caller gets in place of the result. Nothing is consumed. */
    @Nullable
    Object observe(@Nullable Object result, Outcome outcome) {
        if (type == Void.class) {
            outcome.found(null);
        } else if (result == null) {
            outcome.missed();
        } else if (STREAMS.containsKey(type)) {
            return observeStream((BaseStream<?, ?>) result, outcome);
        } else if (type == Iterable.class && !(result instanceof Collection)) {
            // It may be readable only once.
            return result;
        } else if (isEmpty.test(result)) {
            outcome.missed();
        } else {
            outcome.found(result);
        }
        return result;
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
