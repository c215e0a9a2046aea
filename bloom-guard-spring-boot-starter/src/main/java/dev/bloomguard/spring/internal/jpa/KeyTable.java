package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.catalog.Findings;
import dev.bloomguard.spring.internal.catalog.TableColumn;
import dev.bloomguard.spring.internal.sql.QueriedColumns;
import dev.bloomguard.spring.internal.sql.SqlNames;
import dev.bloomguard.spring.internal.sql.SqlWrites;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/** Where a guard's keys are stored, so that a write can be told to concern them. All names are {@link SqlNames plain}. */
final class KeyTable {

    private final Set<String> tables;
    private final List<String> columns;
    private final Set<String> relevantColumns;
    private final Findings findings;
    private volatile boolean everyUpdateCounts;

    /**
     * @param tables more than one for a table for each class, or for a query that is not understood
     * @param columns the parts of the key in order, or none if the key is not plain columns of one table
     * @param relevantColumns the columns whose update may bring a key, or none if any may
     */
    KeyTable(Set<String> tables, List<String> columns, Set<String> relevantColumns, Findings findings) {
        this.findings = findings;
        this.tables = tables;
        this.columns = columns;
        this.relevantColumns = relevantColumns;
    }

    /** Any column that the query names is relevant, since a change to it may make a row meet the query's condition. */
    static KeyTable readBy(String query, Findings findings) {
        QueriedColumns queried = QueriedColumns.of(query);
        if (queried == null) {
            Set<String> names = SqlNames.in(query);
            return new KeyTable(names, List.of(), query.contains("*") ? Set.of() : names, findings);
        }
        return new KeyTable(
                Set.of(queried.table()),
                queried.columns(),
                queried.dependsOn("*") ? Set.of() : queried.mentioned(),
                findings);
    }

    /**
     * For a guard that remembers misses. An update of any column may turn a miss into a hit, and only adding the row's key
     * makes the guard forget that miss.
     */
    void countEveryUpdate() {
        everyUpdateCounts = true;
    }

    boolean countsEveryUpdate() {
        return everyUpdateCounts;
    }

    List<String> columns() {
        return columns;
    }

    boolean hasTable(String name) {
        return tables.contains(SqlNames.plain(name));
    }

    boolean isRelevant(String column) {
        return relevantColumns.isEmpty() || relevantColumns.contains(column);
    }

    boolean isWrittenBy(EntityPersister entity) {
        return Stream.of(entity.getPropertySpaces()).anyMatch(this::hasTable);
    }

    /** The entity's tables that lead to the keys, as a view does, or null if it has none. Their rows show no key. */
    @Nullable
    KeyTable feedersOf(EntityPersister entity) {
        Set<String> feeders = Stream.of(entity.getPropertySpaces())
                .map(SqlNames::plain)
                .filter(name -> !tables.contains(name) && findings.isFeeder(name))
                .collect(Collectors.toSet());
        return feeders.isEmpty() ? null : new KeyTable(feeders, List.of(), Set.of(), findings);
    }

    boolean mayGetKeysFrom(String sql, SqlWrites statement) {
        Set<String> deciding = everyUpdateCounts ? Set.of() : relevantColumns;
        return findings.mayBeFedBy(sql, statement, tables::contains)
                || tables.stream().anyMatch(table -> statement.mayAddKeys(table, deciding));
    }

    Findings findings() {
        return findings;
    }

    /** Whether the database may store another value in that part of the key: a lenient server cuts or clamps it. */
    boolean mayAlter(int part, @Nullable Object value) {
        for (TableColumn column : findings.columns(columns.get(part))) {
            if (column.mayAlter(value) || column.mayReplace(value, column.limits() != null)) {
                return true;
            }
        }
        return false;
    }
}
