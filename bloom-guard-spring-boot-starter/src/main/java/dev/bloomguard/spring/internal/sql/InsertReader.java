package dev.bloomguard.spring.internal.sql;

import dev.bloomguard.spring.internal.sql.Value.Unstated;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads an {@code insert} or {@code replace} with its upsert clause, and H2's {@code merge into ... values}. */
final class InsertReader {

    private static final String[] MODIFIERS = {
        "low_priority", "high_priority", "delayed", "ignore", "or", "replace", "into"
    };

    private final Tokens statement;
    private final TableName table;
    private final Set<String> ownNames = new HashSet<>();
    private Tokens rest;
    private List<String> columns = List.of();
    private String proposedRow = "excluded";

    private InsertReader(Tokens statement, Tokens target) {
        this.statement = statement;
        this.table = TableName.of(target);
        this.rest = target.from(target.nameLength());
        ownNames.add(table.plain());
    }

    /** Returns null if not even the table can be told. */
    static @Nullable TableWrite read(Tokens statement) {
        Tokens target = statement.from(1).skipping(MODIFIERS);
        // Oracle's "insert all" and SQL Server's "output ... into" name further tables.
        if (target.nameLength() == 0 || target.has("into")) {
            return null;
        }
        return new InsertReader(statement, target).read();
    }

    private TableWrite read() {
        boolean returnsRows = rest.clause("returning") < rest.size();
        rest = rest.before("returning");
        int upsertAt = upsertClause();
        Tokens upsert = rest.from(upsertAt);
        rest = rest.upTo(upsertAt);
        if (!readHead()) {
            return new TableWrite.Unknown(table);
        }
        boolean fromQuery = rest.at(0).is("select");
        List<List<Value>> rows = fromQuery ? selectedRows() : listedRows();
        Map<String, Value> onConflict = upsert.has("update")
                ? new Assignments(ownNames, proposedRow)
                        .read(upsert.after("update").skipping("set").before("where"), false)
                : Map.of();
        if (rows == null || onConflict == null) {
            return new TableWrite.Unknown(table);
        }
        boolean maySkipRows = !upsert.isEmpty() || !statement.at(0).is("insert") || statement.has("ignore");
        return new TableWrite.Insert(table, columns, rows, fromQuery, maySkipRows, onConflict, returnsRows);
    }

    private int upsertClause() {
        int index = 0;
        while (index < rest.size()
                && !(rest.at(index).is("on") && rest.at(index + 1).is("duplicate", "conflict"))) {
            index++;
        }
        return index;
    }

    /** Reads what stands between the table and its rows. Returns false if that is not understood. */
    private boolean readHead() {
        if (rest.at(0).is("as")) {
            ownNames.add(rest.at(1).plainName());
            rest = rest.from(2);
        }
        if (rest.at(0).isGroup()) {
            Tokens list = rest.at(0).content();
            List<Tokens> names = list.isEmpty() ? List.of() : list.split(",");
            if (!names.stream().allMatch(Tokens::isOneName)) {
                return false;
            }
            columns = names.stream().map(Tokens::name).toList();
            rest = rest.from(1);
        }
        if (rest.at(0).is("key") && rest.at(1).isGroup()) {
            rest = rest.from(2);
        }
        if (rest.at(0).is("overriding") && rest.at(1).is("system")) {
            rest = rest.from(3);
        }
        return true;
    }

    private @Nullable List<List<Value>> listedRows() {
        if (rest.size() == 2 && rest.at(0).is("default")) {
            return List.of(List.of());
        }
        Tokens alias = rest.after("as");
        if (alias.size() > 1) {
            return null;
        }
        proposedRow = alias.isEmpty() ? proposedRow : alias.name();
        Tokens body = rest.before("as").from(1);
        if (rest.at(0).is("set")) {
            Map<String, Value> assigned = new Assignments(Set.of(), "").read(body, false);
            if (assigned == null) {
                return null;
            }
            columns = List.copyOf(assigned.keySet());
            return List.of(List.copyOf(assigned.values()));
        }
        if (!rest.at(0).is("values", "value")) {
            return null;
        }
        List<List<Value>> rows = new ArrayList<>();
        for (Tokens listed : body.split(",")) {
            Tokens row = listed.skipping("row");
            if (row.size() != 1 || !row.at(0).isGroup()) {
                return null;
            }
            Tokens values = row.at(0).content();
            rows.add(
                    values.isEmpty()
                            ? List.of()
                            : values.split(",").stream()
                                    .map(ValueReader.CONSTANTS::read)
                                    .toList());
        }
        return rows;
    }

    /** A query that selects a parameter writes that value, however many rows it has. */
    private @Nullable List<List<Value>> selectedRows() {
        List<List<Value>> rows = new ArrayList<>();
        for (Tokens part : rest.split("union")) {
            Tokens select = part.skipping("all", "distinct");
            if (!select.at(0).is("select")) {
                return null;
            }
            List<Tokens> items =
                    select.from(1).skipping("distinct").before("from", "where").split(",");
            if (items.stream().noneMatch(item -> item.at(item.size() - 1).is("*"))) {
                rows.add(items.stream()
                        .map(item -> ValueReader.CONSTANTS.read(item.before("as")))
                        .toList());
            } else if (columns.isEmpty()) {
                return null;
            } else {
                rows.add(Collections.nCopies(columns.size(), Unstated.COMPUTED));
            }
        }
        return rows;
    }
}
