package dev.bloomguard.spring.internal.mapping.data;

import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.internal.source.KeyRefusedException;
import dev.bloomguard.internal.source.MissingRowsException;
import dev.bloomguard.internal.source.Presence;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.internal.annotated.AnnotatedMethod;
import dev.bloomguard.spring.internal.mapping.InferredGuard;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.format.ValueFormat;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.dao.InvalidDataAccessResourceUsageException;

/**
 * The keys of an attribute in MongoDB or behind R2DBC.
 *
 * <p>It never needs to know how the store compares, because a key is absent only if a query for it finds nothing at all. In a
 * flood that is the first query. If one finds something, the keys that were found are taken out and the rest are asked for
 * again. Where none is spelled like what was found, as under a collation that ignores accents, they are asked for in halves.
 * So the filter is only a hint, under every sharing.
 */
final class StoreKeys implements MappedKeys, ConfirmingSource {
    static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final int MOST_QUERIES = 24;
    private static final int MOST_CHARACTERS = 2_048;
    private static final int OBJECT_ID_LENGTH = 24;

    /** One way in which the guard's methods look a key up: on one template, and under one collation. */
    interface Lookup {
        Attribute attribute();

        /** Why the guard's threads may not see the rows that a caller does, or null. It does no I/O. */
        @Nullable
        String obstacle();

        /** Why this method compares keys in another way than any lookup does, or null. */
        default @Nullable String whyUnfitFor(AnnotatedMethod<BloomGuarded> method) {
            return null;
        }

        /** Throws a {@link MissingRowsException} if the store itself would hide rows from the guard. */
        default void check() {}

        /** Null if it is not certain what the method's own query would ask for. */
        @Nullable
        Bound bind(Object key);

        /** The stored values that match, up to one for each parameter. */
        List<?> find(List<Object> parameters);

        void scan(Consumer<Object> sink);
    }

    /** A key as {@link Lookup#find} takes it, and as the store would hold it. */
    record Bound(Object parameter, Object stored) {}

    private record Asked(int index, Bound key) {}

    private final String guardName;
    private final CopyOnWriteArrayList<Lookup> lookups = new CopyOnWriteArrayList<>();
    private volatile @Nullable String obstacle;
    private volatile @Nullable String hint;
    private volatile boolean checked;

    StoreKeys(String guardName) {
        this.guardName = guardName;
    }

    void add(List<Lookup> more) {
        lookups.addAllAbsent(more);
        for (Lookup lookup : more) {
            if (lookup.obstacle() != null) {
                obstacle = "Guard '" + guardName + "' may not see every " + lookup.attribute() + ", because "
                        + lookup.obstacle() + ". Name a QueryableKeySource bean that does in bloom-guard.guards."
                        + guardName + ".key-source.";
            }
        }
    }

    /** Whether the value can be sent among others, with no risk that the store takes it for a query or refuses them all. */
    static boolean isPlain(@Nullable Object value) {
        if (value instanceof String text) {
            return text.length() <= MOST_CHARACTERS
                    && text.codePoints().noneMatch(it -> it == 0 || Character.getType(it) == Character.SURROGATE);
        }
        return value instanceof Number || value instanceof UUID || value instanceof Enum || value instanceof LocalDate;
    }

    @Override
    public @Nullable String whyUnfitFor(AnnotatedMethod<BloomGuarded> method) {
        return InferredGuard.ignoresCase(method)
                ? "ignores case, which its guard cannot do on this store"
                : lookups.get(0).whyUnfitFor(method);
    }

    @Override
    public boolean canLearnWrites() {
        return false;
    }

    @Override
    public StoreKeys source(FormatChoice format, @Nullable DataSource named) {
        return this;
    }

    @Override
    public KeyFormat keyFormat() {
        return ValueFormat.converting(KeyFormat.exact(), key -> {
            if (key == null || key instanceof String || key instanceof Number || key instanceof UUID) {
                return key == null ? null : textOf(key);
            }
            Bound bound = lookups.get(0).bind(key);
            return bound == null ? null : textOf(bound.stored());
        });
    }

    /** An {@code ObjectId} may be spelled in either case. */
    private static String textOf(@Nullable Object value) {
        String text = String.valueOf(value);
        return text.length() == OBJECT_ID_LENGTH ? text.toLowerCase(Locale.ROOT) : text;
    }

    @Override
    public void forEach(Consumer<Object> sink) {
        checked = false;
        refuseObstacle();
        boolean[] any = {false};
        lookups.get(0).scan(value -> {
            any[0] = true;
            sink.accept(textOf(value));
        });
        hint = any[0] ? null : "its scan found no rows, which it would also do if it saw another tenant's";
    }

    @Override
    public boolean canLookFor(Object key) {
        return lookups.get(0).bind(key) != null;
    }

    @Override
    public Presence[] lookFor(List<Object> keys) {
        refuseObstacle();
        Presence[] answers = new Presence[keys.size()];
        Arrays.fill(answers, Presence.ABSENT);
        try {
            lookups.forEach(lookup -> lookFor(keys, lookup, answers));
        } catch (DataIntegrityViolationException | InvalidDataAccessResourceUsageException refused) {
            // Its message may quote a key.
            throw new KeyRefusedException(
                    "the store refused its query with a " + refused.getClass().getName());
        }
        return answers;
    }

    private static void lookFor(List<Object> keys, Lookup lookup, Presence[] answers) {
        List<Asked> all = new ArrayList<>();
        for (int i = 0; i < answers.length; i++) {
            Bound key = answers[i] == Presence.ABSENT ? lookup.bind(keys.get(i)) : null;
            if (key != null) {
                all.add(new Asked(i, key));
            } else if (answers[i] == Presence.ABSENT) {
                answers[i] = Presence.UNSURE;
            }
        }
        Deque<List<Asked>> open = new ArrayDeque<>(all.isEmpty() ? List.of() : List.of(all));
        for (int queries = 0; queries < MOST_QUERIES && !open.isEmpty(); queries++) {
            List<Asked> asked = open.remove();
            Set<String> found = new HashSet<>();
            lookup.find(asked.stream().map(it -> it.key().parameter()).toList())
                    .forEach(value -> found.add(textOf(value)));
            if (found.isEmpty()) {
                continue;
            }
            List<Asked> rest = new ArrayList<>();
            for (Asked each : asked) {
                if (asked.size() == 1 || found.contains(textOf(each.key().stored()))) {
                    answers[each.index()] = Presence.PRESENT;
                } else {
                    rest.add(each);
                }
            }
            if (rest.size() == asked.size()) {
                open.add(rest.subList(0, rest.size() / 2));
                open.add(rest.subList(rest.size() / 2, rest.size()));
            } else if (!rest.isEmpty()) {
                open.add(rest);
            }
        }
        open.forEach(unanswered -> unanswered.forEach(it -> answers[it.index()] = Presence.UNSURE));
    }

    @Override
    public @Nullable String whyItCannotConfirm() {
        return obstacle;
    }

    @Override
    public @Nullable String hint() {
        return hint;
    }

    private void refuseObstacle() {
        String why = obstacle;
        if (why != null) {
            throw new MissingRowsException(why);
        }
        if (!checked) {
            lookups.forEach(Lookup::check);
            checked = true;
        }
    }
}
