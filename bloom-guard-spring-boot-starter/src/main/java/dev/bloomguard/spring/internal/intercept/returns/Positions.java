package dev.bloomguard.spring.internal.intercept.returns;

import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.intercept.expression.ManyKeys;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Future;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** A result that has a place for every key of the call, found or not. The guard fills the places of rejected keys. */
public record Positions(Class<?> type, Supplier<@Nullable Object> blank) {

    public static Positions of(ValueType value, AnnotatedMethod<?> method) {
        ResolvableType result = value.type();
        Class<?> type = result.toClass();
        boolean isMap = Map.class.isAssignableFrom(type);
        boolean isList =
                type != Object.class && (List.class.isAssignableFrom(type) || type.isAssignableFrom(List.class));
        if (!(isMap || isList || type.isArray()) || method.returnType().toClass() == Future.class) {
            throw new IllegalArgumentException("With positional = true the result must be a List, an array or a Map, by"
                    + " itself or in a CompletableFuture or a Mono. Return one of those, or remove positional.");
        }
        ResolvableType element = type.isArray()
                ? result.getComponentType()
                : isMap
                        ? result.asMap().getGeneric(1)
                        : result.as(Iterable.class).getGeneric();
        if (element.toClass().isPrimitive()) {
            return new Positions(type, () -> null);
        }
        ValueType ofElement = ValueType.usual(element, method, true);
        return new Positions(type, () -> ofElement.hasEmptyForm() ? ofElement.empty(new Object[0]) : null);
    }

    /**
     * Gives the result that the method would have given for all the keys.
     *
     * @param result the method's result for the keys that were not rejected
     * @param rejected tells the others by their indexes
     */
    public Object fill(Object result, List<@Nullable Object> keys, IntPredicate rejected) {
        if (result instanceof Map<?, ?> rows) {
            return fillMap(rows, keys, rejected);
        }
        if (!ManyKeys.canReadAgain(result)) {
            return result;
        }
        List<@Nullable Object> rows = ManyKeys.listOf(result);
        if (rows.size()
                != IntStream.range(0, keys.size()).filter(rejected.negate()).count()) {
            // The method did not answer by position this time, so there are no places to fill.
            return result;
        }
        List<@Nullable Object> all = new ArrayList<>(keys.size());
        for (int key = 0, row = 0; key < keys.size(); key++) {
            all.add(rejected.test(key) ? blank.get() : rows.get(row++));
        }
        return Containers.inPlaceOf(result, type, all);
    }

    /** Whether the method's own result has, in the places of these absent keys, just what the guard would put there. */
    public boolean areBlank(@Nullable Object result, List<@Nullable Object> keys, IntPredicate isAbsent) {
        Object none = type.isArray() ? Array.get(Array.newInstance(type.getComponentType(), 1), 0) : null;
        Object expected = none != null ? none : blank.get();
        IntStream absent = IntStream.range(0, keys.size()).filter(isAbsent);
        if (result instanceof Map<?, ?> rows) {
            return absent.mapToObj(keys::get)
                    .allMatch(key -> rows.containsKey(key)
                            ? Objects.deepEquals(rows.get(key), expected)
                            : expected == null && !takesNull(rows));
        }
        if (result == null || !ManyKeys.canReadAgain(result)) {
            return false;
        }
        List<@Nullable Object> rows = ManyKeys.listOf(result);
        return rows.size() == keys.size() && absent.allMatch(i -> Objects.deepEquals(rows.get(i), expected));
    }

    private static boolean takesNull(Map<?, ?> map) {
        return !(map instanceof ConcurrentMap || map instanceof Hashtable);
    }

    @SuppressWarnings("unchecked") // It is keyed by the call's keys.
    private Object fillMap(Map<?, ?> rows, List<@Nullable Object> keys, IntPredicate rejected) {
        Map<@Nullable Object, @Nullable Object> all = (Map<@Nullable Object, @Nullable Object>)
                (rows instanceof SortedMap<?, ?> sorted && type.isAssignableFrom(TreeMap.class)
                        ? new TreeMap<>(sorted.comparator())
                        : Containers.create(type));

        for (int i = 0; i < keys.size(); i++) {
            Object key = keys.get(i);
            if (rejected.test(i)) {
                Object none = blank.get();
                if (none != null || takesNull(all)) {
                    all.put(key, none);
                }
            } else if (key != null && rows.containsKey(key)) {
                // The entries keep the order of the keys.
                all.put(key, rows.get(key));
            }
        }
        all.putAll(rows);
        return all;
    }
}
