package dev.bloomguard.spring.internal.catalog;

import static java.util.stream.Collectors.joining;

import dev.bloomguard.spring.internal.catalog.Definitions.Routine;
import dev.bloomguard.spring.internal.catalog.Definitions.Trigger;
import dev.bloomguard.spring.internal.catalog.Definitions.View;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Picks the views, routines and triggers through which a guard's keys can be stored. Bodies are searched as plain text,
 * because they are in many languages and may hold their SQL in strings.
 */
final class KeyWriters {

    /** The words after which {@code new.sku = 'a'} compares. Anywhere else it assigns. */
    private static final String NOT_IN_CONDITION = "(?<!\\b(?:if|elsif|elseif|and|or|not|when|where)\\s{1,80})(?<!\\()";

    private static final String INSERT =
            "\\b(?:insert|replace|merge|copy)(?:\\s+(?:ignore|low_priority|high_priority|delayed|into))*";
    private static final String UPDATE = "\\bupdate(?:\\s+(?:ignore|low_priority|only))*";
    private static final String QUALIFIER = "\\s+(?:[\\w\"`%]+\\.)?";

    private final Definitions definitions;
    private final Set<String> tables;
    private final Set<String> columns;
    private final Set<String> feeders = new HashSet<>();
    private final Set<String> routines = new HashSet<>();
    private final Predicate<String> writesKeys;

    /**
     * All names are plain.
     *
     * @param columns those whose values decide which keys the query gives
     */
    KeyWriters(Definitions definitions, Set<String> tables, Set<String> columns) {
        this.definitions = definitions;
        this.tables = tables;
        this.columns = columns;
        repeat(this::addViews);
        writesKeys = finder(INSERT + QUALIFIER + anyOf(tables)
                + "|" + UPDATE + QUALIFIER + anyOf(tables) + "[^;]*?\\bset\\b(?:(?!\\bwhere\\b)[^;])*?(?<!\\w)"
                + anyOf(columns) + "(?:[\\w\\s,\"]*\\))?\\s*="
                + "|(?:" + INSERT + "|" + UPDATE + ")" + QUALIFIER + anyOf(feeders));
        repeat(this::addRoutines);
    }

    /** The other tables and views whose writes may bring keys. */
    Set<String> feeders() {
        return feeders;
    }

    /** The functions and procedures that may store keys. */
    Set<String> routines() {
        return routines;
    }

    /** The description of a trigger that may store a key which the framework does not read back, or null. */
    @Nullable
    String trigger(LearnedKeys keys) {
        Predicate<String> callsWriter = callOf(routines);
        for (Trigger trigger : definitions.triggers()) {
            String body = trigger.body();
            List<String> unread = columns.stream()
                    .filter(column -> !keys.isReadBack(column, trigger.onUpdate()))
                    .toList();
            boolean onTable = tables.contains(trigger.table()) || (body != null && feeders.contains(trigger.table()));
            if ((onTable && !unread.isEmpty() && (body == null || assigns(body, unread)))
                    || (body != null && (writesKeys.test(body) || callsWriter.test(body)))) {
                return trigger.description();
            }
        }
        return null;
    }

    private boolean addViews() {
        boolean added = false;
        for (View view : definitions.views()) {
            Set<String> reached = view.tables();
            boolean leadsToKeys = reached == null
                    || !Collections.disjoint(reached, tables)
                    || !Collections.disjoint(feeders, reached);
            added |= leadsToKeys && !tables.contains(view.name()) && feeders.add(view.name());
        }
        return added;
    }

    private boolean addRoutines() {
        Predicate<String> writes = writesKeys.or(callOf(routines));
        return routines.addAll(definitions.routines().stream()
                .filter(it -> it.body() == null || writes.test(it.body()))
                .map(Routine::name)
                .toList());
    }

    /** Views build on views and routines call routines, so a step runs until it adds nothing. */
    private static void repeat(BooleanSupplier step) {
        boolean added = true;
        while (added) {
            added = step.getAsBoolean();
        }
    }

    /** PostgreSQL can also assign the whole row. */
    private static boolean assigns(String body, Collection<String> columns) {
        String field = "\\bnew(?:\\." + anyOf(columns) + "|(?![\\w.]))";
        return finder(NOT_IN_CONDITION + field + "\\s*:?=|\\binto\\s+(?:strict\\s+)?(?:[\\w.\"]+\\s*,\\s*)*" + field)
                .test(body);
    }

    /** Tells whether SQL calls one of these routines. */
    static Predicate<String> callOf(Collection<String> names) {
        return names.isEmpty()
                ? sql -> false
                : finder("(?<!\\w)" + anyOf(names) + "\\s*\\(|\\bcall" + QUALIFIER + anyOf(names));
    }

    private static String anyOf(Collection<String> names) {
        return names.isEmpty()
                ? "(?!)"
                : names.stream().map(Pattern::quote).collect(joining("|", "[\"`]?(?:", ")(?!\\w)[\"`]?"));
    }

    private static Predicate<String> finder(String pattern) {
        return Pattern.compile(pattern, Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE)
                .asPredicate();
    }
}
