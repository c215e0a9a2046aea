package dev.bloomguard.spring.internal.catalog;

import dev.bloomguard.spring.internal.sql.SqlWrites;
import dev.bloomguard.spring.internal.sql.TableWrite;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the last {@link CatalogCheck} found for one guard, for a framework's hook on writes. All names are plain. */
public final class Findings {

    private static final int MAX_EARLY_TABLES = 10_000;

    private record Known(Set<String> feeders, Predicate<String> callsWriter, Map<String, List<TableColumn>> columns) {}

    private final FindingsIndex index;
    private volatile @Nullable Known known;

    /** The other tables that were written before the first check. Guarded by this. */
    private final Set<String> writtenEarly = new HashSet<>();

    Findings(FindingsIndex index) {
        this.index = index;
    }

    /** Whether a check has shown that the database makes up no keys by itself. */
    public boolean areKnown() {
        return known != null;
    }

    /** Whether any other table or view leads to the guard's keys. */
    public boolean haveFeeders() {
        Known current = known;
        return current != null && !current.feeders().isEmpty();
    }

    /** Whether a write to this other table or view may bring keys. It is asked only when there is such a write. */
    public boolean isFeeder(String table) {
        Known current = known;
        return current != null ? current.feeders().contains(table) : noteEarly(table);
    }

    private synchronized boolean noteEarly(String table) {
        if (known != null) {
            return isFeeder(table);
        }
        if (writtenEarly.size() < MAX_EARLY_TABLES) {
            writtenEarly.add(table);
        }
        return false;
    }

    /**
     * Whether the statement may bring keys through a view or a function.
     *
     * @param watched the tables whose writes the hook reads by itself
     */
    public boolean mayBeFedBy(String sql, SqlWrites statement, Predicate<String> watched) {
        boolean feeds = false;
        for (TableWrite write : statement.writes()) {
            // A statement that is not understood names every word in it, and may be the one that creates the view.
            feeds |= (areKnown() || !(write instanceof TableWrite.Unknown))
                    && !watched.test(write.table().plain())
                    && isFeeder(write.table().plain());
        }
        Known current = known;
        return feeds || (current != null && current.callsWriter().test(sql));
    }

    /** The columns of that name in the guard's tables; none before the first check. */
    public List<TableColumn> columns(String name) {
        Known current = known;
        return current == null ? List.of() : current.columns().getOrDefault(name, List.of());
    }

    /** Takes the results of a check. Returns a feeder whose write the hook has let pass for want of them, or null. */
    synchronized @Nullable String adopt(KeyWriters writers, Map<String, List<TableColumn>> columns) {
        known = new Known(Set.copyOf(writers.feeders()), KeyWriters.callOf(writers.routines()), columns);
        index.changed(writers.routines());
        writtenEarly.retainAll(writers.feeders());
        return writtenEarly.stream().findAny().orElse(null);
    }
}
