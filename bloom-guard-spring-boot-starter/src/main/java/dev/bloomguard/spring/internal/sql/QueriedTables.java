package dev.bloomguard.spring.internal.sql;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds the tables and views that SQL selects from, at any depth. Functions and common table expressions are neither. */
public final class QueriedTables {

    private static final String[] BEFORE_A_TABLE = {",", "join", "straight_join", "apply"};
    private static final String[] AFTER_THE_TABLES =
            "where group having window order limit offset fetch for into select union intersect except minus"
                    .split(" ", -1);

    private final Set<TableName> found = new LinkedHashSet<>();

    private QueriedTables() {}

    /** MySQL and MariaDB have quotes and comments of their own, so the caller says whether the server is one. */
    public static List<TableName> in(String sql, boolean mysql) {
        QueriedTables tables = new QueriedTables();
        Lexer.read(sql, mysql).split(";").forEach(statement -> tables.readLevel(statement, Set.of("dual")));
        return List.copyOf(tables.found);
    }

    /** Reads the name of one table, which may be quoted and qualified. */
    public static TableName named(String name) {
        return TableName.of(Lexer.read(name, false));
    }

    /** @param outerNames the names that stand for no table here, since an enclosing {@code with} defines them */
    private void readLevel(Tokens level, Set<String> outerNames) {
        Set<String> defined = new HashSet<>(outerNames);
        boolean selects = false;
        for (int i = 0; i < level.size(); i++) {
            Token token = level.at(i);
            // Outside a select, "from" belongs to a function such as extract or trim.
            selects |= token.is("select");
            if (token.isGroup()) {
                String name = selects ? "" : nameDefinedBy(level, i);
                if (level.at(1).is("recursive")) {
                    defined.add(name);
                }
                readLevel(token.content(), defined);
                defined.add(name);
            } else if (selects && token.is("from") && !level.at(i - 1).is("distinct")) {
                Tokens rest = level.from(i + 1);
                readSources(rest.upTo(1 + rest.from(1).clause(AFTER_THE_TABLES)), defined);
            }
        }
    }

    /** The name in {@code name (columns) as not materialized (query)}, given the query's index; or the empty text. */
    private static String nameDefinedBy(Tokens level, int query) {
        int as = query - 1;
        while (level.at(as).is("not", "materialized")) {
            as--;
        }
        return level.at(as).is("as")
                ? level.at(level.at(as - 1).isGroup() ? as - 2 : as - 1).plainName()
                : "";
    }

    private void readSources(Tokens sources, Set<String> defined) {
        for (Tokens item : sources.split(BEFORE_A_TABLE)) {
            Tokens source = item.skipping("only", "lateral");
            Tokens group = source.at(0).content();
            int length = source.nameLength();
            if (!group.isEmpty() && !group.has("select", "values")) {
                readSources(group, defined);
            } else if (length > 0
                    && !source.at(length).isGroup()
                    && !source.at(length).is("from")
                    && !(length == 1 && defined.contains(source.name()))) {
                found.add(TableName.of(source));
            }
        }
    }
}
