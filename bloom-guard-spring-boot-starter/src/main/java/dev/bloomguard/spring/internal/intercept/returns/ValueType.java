package dev.bloomguard.spring.internal.intercept.returns;

import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import dev.bloomguard.spring.internal.intercept.expression.MissValue;
import dev.bloomguard.spring.internal.intercept.returns.Outcome.End;
import dev.bloomguard.spring.internal.intercept.returns.ReturnType.NoRejectionException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.Arrays;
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
import java.util.function.Consumer;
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
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.NumberUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The empty form of a type: how to make it for a rejection, and how to recognise it in a result.
 *
 * @param emptyForm makes it from a call's arguments; null for a wrapper whose empty form only the method knows
 * @param lazy whether the rows are read only as the caller takes them
 */
public record ValueType(
        ResolvableType type,
        Class<?> boxed,
        @Nullable Function<@Nullable Object[], @Nullable Object> emptyForm,
        Predicate<Object> isEmpty,
        boolean lazy,
        @Nullable MissValue orElse) {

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

    /** An object that is null if there is no row. */
    static final ValueType ROW = nullable(ResolvableType.forClass(Object.class));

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

    /** The pages of MyBatis's plug-ins, with the getter of their rows. That framework makes the empty ones. */
    private static final Map<String, String> PAGES = Map.of(
            "com.baomidou.mybatisplus.core.metadata.IPage", "getRecords",
            "com.github.pagehelper.PageInfo", "getList");

    private static final Pattern COUNTING_NAME = Pattern.compile("count(?!\\p{Ll}).*");
    private static final Pattern COUNTING_QUERY = Pattern.compile(
            "(?is)\\s*select\\s+count\\s*\\([^()]*\\)\\s*(as\\s+\\w+\\s+)?from\\b(?!.*\\bgroup\\s+by\\b).*");
    private static final Set<String> QUERY_ANNOTATIONS = Set.of("Query", "NativeQuery", "Select");

    private static final Set<String> SLICE = Set.of("org.springframework.data.domain.Slice");

    ValueType(
            ResolvableType type,
            @Nullable Function<@Nullable Object[], @Nullable Object> emptyForm,
            Predicate<Object> isEmpty) {
        this(
                type,
                boxed(type),
                emptyForm,
                isEmpty,
                type.toClass() == Iterator.class || STREAMS.containsKey(type.toClass()),
                null);
    }

    private static ValueType nullable(ResolvableType type) {
        return new ValueType(type, arguments -> null, row -> false);
    }

    /** The empty form is the value of {@code orElse} if the annotation has one, and otherwise the usual one of the type. */
    static ValueType of(ResolvableType type, AnnotatedMethod<BloomGuarded> method, BeanFactory beans) {
        MissValue orElse = MissValue.of(method, type, beans);
        if (orElse == null) {
            return usual(type, method, method.annotation().orThrow() == Throwable.class);
        }
        Consumer<String> warning = method.warningOnce(ValueType.class);
        Function<@Nullable Object[], @Nullable Object> create = arguments -> {
            try {
                return orElse.create(arguments);
            } catch (RuntimeException failure) {
                warning.accept(
                        "The orElse expression threw " + failure.getClass().getName() + ", so the call passes.");
                throw new NoRejectionException();
            }
        };
        return new ValueType(type, boxed(type), create, result -> false, false, orElse);
    }

    private static Class<?> boxed(ResolvableType type) {
        return type.toClass() == void.class ? Void.class : ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
    }

    /** @param required whether a type with no empty form is refused; with {@code orThrow}, a type needs none */
    static ValueType usual(ResolvableType type, AnnotatedMethod<?> method, boolean required) {
        Class<?> boxed = boxed(type);
        ValueType known = scalar(type, method);
        if (known == null) {
            known = container(type, required);
        }
        if (known != null) {
            return known;
        }
        if (Supertypes.include(boxed, WRAPPERS)) {
            Object none = emptyInstance(boxed);
            return new ValueType(type, none == null ? null : arguments -> none, result -> result.equals(none));
        }
        if (required && (type.toClass().isPrimitive() || boxed == Void.class)) {
            throw unsupported(type.toClass());
        }
        return nullable(type);
    }

    private static @Nullable ValueType scalar(ResolvableType type, AnnotatedMethod<?> method) {
        Class<?> boxed = boxed(type);
        ValueType content = boxed == Optional.class && wrapsAnAggregate(type.getGeneric(), method)
                ? scalar(type.getGeneric(), method)
                : null;
        if (content != null) {
            Optional<?> none = Optional.ofNullable(content.empty(new Object[0]));
            return new ValueType(type, arguments -> none, result -> result.equals(none) || ObjectUtils.isEmpty(result));
        }
        Object constant = CONSTANTS.get(boxed);
        if (constant != null) {
            return new ValueType(type, arguments -> constant, constant::equals);
        }
        if (NumberUtils.STANDARD_NUMBER_TYPES.contains(boxed) && counts(method)) {
            Number zero = NumberUtils.convertNumberToTargetClass(0, boxed.asSubclass(Number.class));
            return new ValueType(type, arguments -> zero, count -> ((Number) count).doubleValue() == 0);
        }
        // To a repository or a mapper, bytes are the value of one column.
        return boxed == byte[].class && method.isOnInterfaceOnly() ? nullable(type) : null;
    }

    /** A repository or a mapper wraps a count of 0, or a false, like any other value. */
    private static boolean wrapsAnAggregate(ResolvableType content, AnnotatedMethod<?> method) {
        return method.isOnInterfaceOnly()
                && !method.override().isDefault()
                && (boxed(content) == Boolean.class ? method.method().getName().startsWith("exists") : counts(method));
    }

    /** Whether the method answers 0 when it finds no row, and not null or an empty {@code Optional}. */
    private static boolean counts(AnnotatedMethod<?> method) {
        return COUNTING_NAME.matcher(method.method().getName()).matches()
                || Arrays.stream(method.override().getAnnotations())
                        .anyMatch(it -> COUNTING_QUERY.matcher(queryIn(it)).matches());
    }

    private static String queryIn(Annotation annotation) {
        Object query = QUERY_ANNOTATIONS.contains(annotation.annotationType().getSimpleName())
                ? AnnotationUtils.getValue(annotation)
                : null;
        return query instanceof String[] lines ? String.join(" ", lines) : Objects.toString(query, "");
    }

    private static @Nullable ValueType container(ResolvableType type, boolean required) {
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
            if (required && !Containers.canCreate(raw)) {
                throw unsupported(raw);
            }
            return new ValueType(type, arguments -> Containers.create(raw), ObjectUtils::isEmpty);
        }
        for (Map.Entry<String, String> page : PAGES.entrySet()) {
            if (Supertypes.include(raw, Set.of(page.getKey()))) {
                Method rows = ClassUtils.getMethod(raw, page.getValue());
                return new ValueType(
                        type,
                        arguments -> null,
                        result -> ObjectUtils.isEmpty(ReflectionUtils.invokeMethod(rows, result)));
            }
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
                + " the exception that the method throws for a missing key or orElse to its value, or return an Optional or a"
                + " List.");
    }

    public boolean hasEmptyForm() {
        return emptyForm != null;
    }

    @Nullable
    Object empty(@Nullable Object[] arguments) {
        return Objects.requireNonNull(emptyForm).apply(arguments);
    }

    /** Whether the result is about all the given keys together, so that leaving one out could change it. */
    public boolean isAboutAllKeys() {
        return boxed == Boolean.class || boxed == Void.class || orElse != null;
    }

    /** Whether a rejection of these arguments would give this result. Null is not an empty list, nor one page another. */
    boolean isRejection(@Nullable Object result, @Nullable Object[] arguments) {
        if (emptyForm == null || Outcome.OTHER.equals(result)) {
            return false;
        }
        Object rejection = emptyForm.apply(arguments);
        if (orElse != null) {
            return orElse.isMiss(result, arguments);
        }
        if (result == null || result instanceof Optional || Supertypes.include(boxed, SLICE)) {
            return Objects.equals(rejection, result);
        }
        if (rejection == null) {
            // MyBatis-Plus empties the page that the call was given. A page that the method makes has a number and size
            // of its own.
            return Arrays.stream(arguments).anyMatch(argument -> argument == result) && isEmpty.test(result);
        }
        return lazy || (!isOpaque(result) && isEmpty.test(result));
    }

    /** Tells the outcome, and returns what the caller gets in place of the result. It consumes nothing, and never throws. */
    @Nullable
    Object observe(@Nullable Object result, @Nullable Object[] arguments, Outcome outcome) {
        if (lazy && result instanceof BaseStream<?, ?> stream) {
            try {
                return observeStream(stream, outcome);
            } catch (IllegalStateException usedUp) {
                return result;
            }
        }
        observeInPlace(result, arguments, outcome);
        return result;
    }

    /** The same for a result that reaches the caller as it is, so that a stream tells nothing. */
    void observeInPlace(@Nullable Object result, @Nullable Object[] arguments, Outcome outcome) {
        try {
            if (result != null && lazy) {
                if (outcome.awaitsEnd() && result instanceof Iterator<?> rows) {
                    boolean found = rows.hasNext();
                    outcome.ended(found ? End.FOUND : End.MISSED, found ? Outcome.OTHER : rows, null);
                }
            } else if (result == null) {
                outcome.ended(boxed == Void.class ? End.FOUND : End.MISSED, null, null);
            } else if (!isOpaque(result)) {
                boolean missed = orElse != null ? orElse.isMiss(result, arguments) : isEmpty.test(result);
                outcome.ended(missed ? End.MISSED : End.FOUND, result, null);
            }
        } catch (RuntimeException unreadable) {
            // A lazy collection may fail here. That proves nothing, and it is for the caller to run into.
        }
    }

    /** Whether looking for a row in it might use it up, or cannot be done. */
    private boolean isOpaque(Object result) {
        return emptyForm == null || (orElse == null && boxed == Iterable.class && !(result instanceof Collection));
    }

    private static BaseStream<?, ?> observeStream(BaseStream<?, ?> result, Outcome outcome) {
        if (result instanceof IntStream ints) {
            return observeStream(ints.boxed(), outcome).mapToInt(it -> it);
        }
        if (result instanceof LongStream longs) {
            return observeStream(longs.boxed(), outcome).mapToLong(it -> it);
        }
        return result instanceof DoubleStream doubles
                ? observeStream(doubles.boxed(), outcome).mapToDouble(it -> it)
                : observeStream((Stream<?>) result, outcome);
    }

    /** The end is seen through a second stream, which is empty and is made only when the caller gets that far. */
    private static <T> Stream<T> observeStream(Stream<T> rows, Outcome outcome) {
        AtomicBoolean told = new AtomicBoolean();
        Stream<T> seen = rows.peek(row -> {
            if (!told.getAndSet(true)) {
                outcome.ended(End.FOUND, Outcome.OTHER, null);
            }
        });
        return !outcome.awaitsEnd() || rows.isParallel()
                ? seen
                : Stream.concat(seen, Stream.of(rows).flatMap(usedUp -> {
                    if (!told.getAndSet(true)) {
                        outcome.ended(End.MISSED, usedUp, null);
                    }
                    return Stream.<T>empty();
                }));
    }
}
