package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.sql.QueriedColumns;
import dev.bloomguard.spring.internal.sql.SqlNames;
import dev.bloomguard.spring.internal.sql.SqlWrites;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/** Where a guard's keys are stored, so that a write can be told to concern them. All names are {@link SqlNames plain}. */
final class KeyTable {

    private static final Pattern SUBQUERY = Pattern.compile("(?i)\\(\\s*select\\b");

    private final Set<String> tables;
    private final List<String> columns;
    private final Set<String> relevantColumns;
    private volatile boolean everyUpdateCounts;
    private volatile @Nullable Map<String, Integer> lengths;

    /**
     * @param tables more than one for a table for each class, or for a query that is not understood
     * @param columns the parts of the key in order, or none if the key is not plain columns of one table
     * @param relevantColumns the columns whose update may bring a key, or none if any may
     */
    KeyTable(Set<String> tables, List<String> columns, Set<String> relevantColumns) {
        this.tables = tables;
        this.columns = columns;
        this.relevantColumns = relevantColumns;
    }

    /** Any column that the query names is relevant, since a change to it may make a row meet the query's condition. */
    static KeyTable readBy(String query) {
        QueriedColumns queried = QueriedColumns.of(query);
        if (queried == null || SUBQUERY.matcher(query).find()) {
            Set<String> names = SqlNames.in(query);
            return new KeyTable(names, List.of(), query.contains("*") ? Set.of() : names);
        }
        return new KeyTable(
                Set.of(queried.table()), queried.columns(), queried.dependsOn("*") ? Set.of() : queried.mentioned());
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

    boolean mayGetKeysFrom(SqlWrites statement) {
        Set<String> deciding = everyUpdateCounts ? Set.of() : relevantColumns;
        return tables.stream().anyMatch(table -> statement.mayAddKeys(table, deciding));
    }

    /** Notes that the database's catalog shows no way in which the database makes up keys, and the text columns' lengths. */
    void checked(Map<String, Integer> lengths) {
        this.lengths = lengths;
    }

    boolean isChecked() {
        return lengths != null;
    }

    /** Whether the column is known to be too short for the text. A lenient server then stores the beginning. */
    boolean cutsOff(int column, String text) {
        Map<String, Integer> known = lengths;
        Integer length = known == null ? null : known.get(columns.get(column));
        return length != null
                && text.length() > length
                && text.stripTrailing().codePoints().count() > length;
    }
}
