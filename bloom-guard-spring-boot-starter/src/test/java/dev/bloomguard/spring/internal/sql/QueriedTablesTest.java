package dev.bloomguard.spring.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueriedTablesTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            select id from shop."Users" u where u.kind in ('a', 'b') order by a, b            | shop.Users
            select a.id from a left join b on a.x is distinct from b.x, only c                | a b c
            select id from a union all (select id from b) except select id from c             | a b c
            select id from (select id from a) s where exists (select 1 from b)                | a b
            select x from ((a join b on (a.id = b.id)) join c using (id, kind))               | a b c
            select extract(year from born), trim(both from name) from a                       | a
            select n from generate_series(1, 9) n, lateral unnest(x), (values (1), (2)) v, a  | a
            select n from rows from (f(), g()) join a on true                                 | a
            with a as (select id from a), b (n) as not materialized (select id from a, c) select n from b | a c
            with recursive r (n) as (select id from a union select n + 1 from r) select n from r | a
            select id from (with b as (select id from a) select id from b) s, b               | a b
            select 1 from dual union select id from a                                         | a
            """)
    void findsTheTablesAndNothingElse(String query, String tables) {
        assertThat(QueriedTables.in(query, false))
                .map(table -> (table.qualifier().isEmpty() ? "" : table.qualifier() + ".") + table.name())
                .containsExactlyInAnyOrder(tables.split(" "));
    }
}
