package dev.bloomguard.spring.internal.sql;

import dev.bloomguard.spring.internal.sql.Value.Unstated;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads what a {@code set} clause and a condition say about the columns of one table.
 *
 * @param ownNames the table's name and its alias
 * @param proposedRow what an upsert calls the row that it could not insert, or the empty text
 */
record Assignments(Set<String> ownNames, String proposedRow) {

    /**
     * Returns null if the clause is not understood.
     *
     * @param severalTables whether a column with another qualifier belongs to another table
     */
    @Nullable
    Map<String, Value> read(Tokens clause, boolean severalTables) {
        Map<String, Value> assigned = new LinkedHashMap<>();
        for (Tokens one : clause.split(",")) {
            int length = one.nameLength();
            if (one.at(0).isGroup() && one.at(1).is("=")) {
                one.at(0).content().names().forEach(column -> assigned.put(column, Unstated.COMPUTED));
            } else if (length == 0 || !one.at(length).is("=")) {
                return null;
            } else if (one.name().equals("_rowid")) {
                // To MySQL this is the integer primary key, whatever that is called.
                return null;
            } else if (!severalTables || isOwn(one.qualifier())) {
                Value value = readerFor(one.name()).read(one.from(length + 1));
                assigned.merge(one.name(), value, (first, second) -> new Value.OneOf(List.of(first, second)));
            }
        }
        return assigned;
    }

    private ValueReader readerFor(String column) {
        return new ValueReader((qualifier, name) -> {
            if (!qualifier.isEmpty() && qualifier.equals(proposedRow)) {
                return new Value.Proposed(name);
            }
            return isOwn(qualifier) && name.equals(column) ? Unstated.UNCHANGED : Unstated.COMPUTED;
        });
    }

    /** Finds the terms {@code column = value} and {@code column in (values)} that every matching row must meet. */
    Map<String, Value> matchedBy(Tokens condition) {
        Map<String, Value> matched = new HashMap<>();
        // Each of these either makes a term optional, or has an "and" that does not separate terms.
        if (condition.has("or", "xor", "|", "between", "case")) {
            return matched;
        }
        for (Tokens term : condition.split("and")) {
            Tokens rest = term.from(term.nameLength());
            if (term.size() == 1
                    && term.at(0).isGroup()
                    && !term.at(0).content().has("select")) {
                matched.putAll(matchedBy(term.at(0).content()));
            } else if (term.nameLength() > 0 && isOwn(term.qualifier()) && rest.size() == 2) {
                if (rest.at(0).is("=")) {
                    matched.put(term.name(), ValueReader.CONSTANTS.read(rest.from(1)));
                } else if (rest.at(0).is("in") && !rest.at(1).content().has("select")) {
                    List<Tokens> choices = rest.at(1).content().split(",");
                    matched.put(
                            term.name(),
                            new Value.OneOf(choices.stream()
                                    .map(ValueReader.CONSTANTS::read)
                                    .toList()));
                }
            }
        }
        return matched;
    }

    private boolean isOwn(String qualifier) {
        return qualifier.isEmpty() || ownNames.contains(qualifier);
    }
}
