package dev.bloomguard.spring.internal.sql;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a guard's query reads, if it selects from one table. All names are {@link SqlNames plain}.
 *
 * @param columns the parts of the key; empty if the query computes its key, or selects {@code *}
 * @param conditions the words of its {@code where} and later clauses. Updating such a column may bring a row's key in.
 * @param mentioned the words of the whole query, among which is every column that its result depends on, but for a star
 */
public record QueriedColumns(String table, List<String> columns, Set<String> conditions, Set<String> mentioned) {

    private static final String[] AFTER_THE_TABLE = {"where", "group", "having", "order", "limit", "fetch", "for"};

    /** Returns null for a join, a union or anything else that does not select from exactly one table. */
    public static @Nullable QueriedColumns of(String query) {
        Tokens select = Lexer.read(query, false).split(";").get(0);
        Tokens source = select.after("from");
        source = source.upTo(1 + source.from(1).clause(AFTER_THE_TABLE));
        if (!select.at(0).is("select")
                || select.has("union", "join", "straight_join")
                || source.nameLength() == 0
                || source.has(",")
                || source.at(source.nameLength()).isGroup()) {
            return null;
        }
        Tokens selected = select.before("from").from(1).skipping("distinct", "all");
        Set<String> mentioned = new HashSet<>(select.names());
        if (selected.at(selected.size() - 1).is("*")) {
            mentioned.add("*");
        }
        return new QueriedColumns(
                source.name(),
                plainColumns(selected),
                select.after("from").from(source.size()).names(),
                Set.copyOf(mentioned));
    }

    /** For any other query: it has no one table, and may depend on every table and column that it names. */
    public static QueriedColumns ofSeveralTables(String query) {
        Set<String> names = new HashSet<>(new QueryShape(query).names());
        if (query.contains("*")) {
            names.add("*");
        }
        return new QueriedColumns("", List.of(), Set.copyOf(names), Set.copyOf(names));
    }

    /** Whether the query may read the table with this plain name. */
    public boolean reads(String name) {
        return table.isEmpty() ? mentioned.contains(name) : table.equals(name);
    }

    /** Whether a change of that column may change what the query selects. */
    public boolean dependsOn(String column) {
        return mentioned.contains(column) || mentioned.contains("*");
    }

    private static List<String> plainColumns(Tokens selected) {
        List<String> columns = new ArrayList<>();
        for (Tokens item : selected.split(",")) {
            Tokens alias = item.from(item.nameLength()).skipping("as");
            if (item.nameLength() == 0 || !(alias.isEmpty() || alias.isOneName())) {
                return List.of();
            }
            columns.add(item.name());
        }
        return List.copyOf(columns);
    }
}
