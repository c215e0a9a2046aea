package dev.bloomguard.spring.internal.sql;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads an {@code update} of one table, or of a join. */
final class UpdateReader {

    private static final String[] BEFORE_A_TABLE = {",", "join", "straight_join"};
    private static final String[] LAST_CLAUSES = {"order", "limit", "returning"};

    private UpdateReader() {}

    /** Returns null if not even the tables can be told. */
    static @Nullable List<TableWrite> read(Tokens statement) {
        Tokens body = statement.from(1).skipping("low_priority", "ignore", "only");
        List<Tokens> targets = new ArrayList<>(body.before("set").split(BEFORE_A_TABLE));
        Tokens rest = body.after("set");
        if (rest.isEmpty() || rest.has("into") || targets.get(0).at(0).is("top")) {
            return null;
        }
        targets.removeIf(target -> target.at(0).content().has("select"));
        if (targets.isEmpty() || targets.stream().anyMatch(target -> target.nameLength() == 0)) {
            return null;
        }
        boolean severalTables = body.before("set").has(BEFORE_A_TABLE);
        // SQL Server's target may be an alias that the "from" clause defines.
        String first = targets.get(0).name();
        for (Tokens source : rest.after("from").before("where").split(BEFORE_A_TABLE)) {
            if (source.nameLength() > 0 && aliasOf(source).equals(first)) {
                targets.add(source);
            }
        }
        return targets.stream().map(target -> read(target, rest, severalTables)).toList();
    }

    private static TableWrite read(Tokens target, Tokens rest, boolean severalTables) {
        TableName table = TableName.of(target);
        String alias = aliasOf(target);
        Set<String> ownNames = new HashSet<>(List.of(table.plain(), alias));
        Assignments assignments = new Assignments(ownNames, "");
        Tokens clauses = rest.upTo(1 + rest.from(1).clause(LAST_CLAUSES));
        Map<String, Value> assigned = assignments.read(clauses.before("from", "where"), severalTables);
        return assigned == null
                ? new TableWrite.Unknown(table)
                : new TableWrite.Update(table, assigned, assignments.matchedBy(clauses.after("where")));
    }

    private static String aliasOf(Tokens table) {
        Tokens rest = table.from(table.nameLength());
        return (rest.at(0).is("partition") ? rest.from(2) : rest)
                .skipping("as")
                .at(0)
                .plainName();
    }
}
