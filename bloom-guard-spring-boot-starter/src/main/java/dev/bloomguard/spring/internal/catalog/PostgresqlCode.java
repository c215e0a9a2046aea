package dev.bloomguard.spring.internal.catalog;

import static java.util.stream.Collectors.joining;

import dev.bloomguard.spring.internal.sql.QueriedTables;
import dev.bloomguard.spring.internal.sql.QueryShape;
import dev.bloomguard.spring.internal.sql.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds the views and functions that SQL uses on PostgreSQL. Where a name may mean several, all of them count. */
record PostgresqlCode(Connection connection, Catalog catalog) {

    /** SQL without any of these calls no function. Then the catalog is not asked, which a proxy might refuse. */
    private static final Pattern MAY_CALL = Pattern.compile("[-(.+*/<>=~!@#%^&|`?]");

    /** A foreign table may be a view on its own server. Its text is null. */
    private static final String VIEWS = "select c.relname, pg_get_viewdef(c.oid)"
            + " from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.relkind in ('v', 'f')";

    private static final String VIEW =
            VIEWS + " and lower(c.relname) = lower(?) and (lower(n.nspname) = lower(?) or pg_table_is_visible(c.oid))";

    private static final String VIEWS_OF_ANY_SCHEMA =
            VIEWS + " and n.nspname <> 'information_schema' and lower(c.relname) = any(string_to_array(?, chr(10)))";

    /**
     * A function is called by its name, as if it were a column of its argument's table, or through an operator. Its
     * arguments are read too, for their defaults. One in a language other than SQL has no text, and is left out if it is
     * immutable, or belongs to one of two extensions for text, which are known not to use the clock.
     */
    private static final String FUNCTIONS = """
            select p.proname, case when l.lanname in ('sql', 'plpgsql') then pg_get_function_arguments(p.oid) || '; '
              || case when p.prosrc = '' then pg_get_functiondef(p.oid) else p.prosrc end end
            from pg_proc p join pg_namespace n on n.oid = p.pronamespace join pg_language l on l.oid = p.prolang
            where n.nspname not in ('pg_catalog', 'information_schema')
            and (lower(p.proname) = any(string_to_array(?, chr(10)))
              or (lower(p.proname) = any(string_to_array(?, chr(10)))
                and p.proargtypes[0] in (select oid from pg_type where typtype in ('c', 'p')))
              or p.oid in (select oprcode::oid from pg_operator where strpos(?, oprname::text) > 0))
            and (l.lanname in ('sql', 'plpgsql') or (p.provolatile <> 'i' and not exists (
              select 1 from pg_depend d join pg_extension e on e.oid = d.refobjid
              where d.objid = p.oid and d.deptype = 'e' and e.extname in ('unaccent', 'pg_trgm'))))""";

    List<Code> usedBy(Code code) throws SQLException {
        QueryShape shape = new QueryShape(code.sql());
        if (shape.runsTextAsSql()) {
            return List.of(Code.hidden("SQL that is made at run time"));
        }
        List<Code> used = new ArrayList<>();
        String names = String.join("\n", shape.names());
        if (code.isFunction()) {
            // A function may have a search path of its own, and statements that are no queries.
            used.addAll(select(VIEWS_OF_ANY_SCHEMA, false, names));
        } else {
            for (TableName table : QueriedTables.in(code.sql(), false)) {
                used.addAll(catalog.isTable(table) ? List.of() : select(VIEW, false, table.name(), table.qualifier()));
            }
        }
        if (MAY_CALL.matcher(code.sql()).find()) {
            String called = shape.calls().stream().map(TableName::plain).collect(joining("\n"));
            used.addAll(select(FUNCTIONS, true, called, names, code.sql()));
        }
        return used;
    }

    private List<Code> select(String sql, boolean functions, String... values) throws SQLException {
        return Definitions.select(connection, sql, List.of(values), row -> Code.of(row, functions));
    }
}
