package dev.bloomguard.spring.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QueryShapeTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            select id from a where deleted is null and kind not in (1, 2) order by id       |
            select distinct lower(trim(mail)), cast(n as varchar(9)) from a where (x or y)  |
            select a.id from a join b using (id) join c on (c.id = a.id), d                 |
            (select id from a) union all (select id from b) union select id from c          |
            with m as (select id from a) select id from (select id from m) s                |
            select k.top, k.offset, k.limit, k.minus from sample k                          |
            with m (n) as (select id from a) select n from m                                |
            select id from a where note = 'limit 1' -- group by                             |
            select id from a except select id from b                                        | except
            select id from a intersect (select id from a)                                   | intersect
            select id from a where (id not in (select id from b))                           | a subquery
            select id from a where n > (select count(*) from b)                             | a subquery
            select id from a where x is distinct from (select x from b)                     | a subquery
            select id from a where n > all (table b)                                        | a subquery
            select id from (select id from a where exists (select 1 from b)) s              | a subquery
            select a.id from a left join b on a.id = b.id                                   | an outer join
            select a.id from a full outer join b on a.id = b.id                             | an outer join
            select id from a natural join b                                                 | natural join
            select max(id) from a                                                           | max(...)
            select id from a group by kind                                                  | group by
            select distinct on (kind) id from a                                             | distinct on
            select id from (select id, row_number() over (order by n) r from a) s where r=1 | row_number(...)
            select id from a where shop.lower(id)                                           | lower(...)
            select e from emails() e                                                        | emails(...)
            select id from a order by n limit 5                                             | a limit on its rows
            select id from a order by n fetch first row only                                | a limit on its rows
            select top (5) id from a                                                        | a limit on its rows
            select id from a where note <> 'it\\'s' order by n limit 1 # '                  | a limit on its rows
            """)
    void findsWhatLinksOneRowToAnother(String query, String part) {
        assertThat(new QueryShape(query).partThatLinksRows()).isEqualTo(part);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            select now, age from a                                                | false
            select id from a where note = 'now or never'                          | false
            select id from a where closes > now()::time                           | true
            select id from a where (opens <= localtimestamp(6))                   | true
            select id from a where opens < 'today'                                | true
            select id from a where opens < ' Tomorrow 08:00'                      | true
            select id from a where opens < $$now$$                                | true
            select id from a where opens < E'now'                                 | true
            select id from a where opens < "now"()                                | true
            select id from a where opens < timeofday()::timestamptz               | true
            select id from a where opens < from_unixtime(@@timestamp)             | true
            select id from a where opens < from_unixtime(@@session.timestamp)     | true
            select id from a where a.timestamp > 0                                | false
            select id from a where opens < unix_timestamp()                       | true
            select id from a where unix_timestamp(opens) > 0                      | true
            select id from a where opens < time '10:00'                           | true
            select id from a where opens < cast(hour as time)                     | true
            select id from a where opens < convert(hour, time)                    | true
            select id from a where opens < maketime(hour, 0, 0)                   | true
            select id, time from a where opens at time zone 'UTC' > closes        | false
            select id from a where age(born) > interval '18 years'                | true
            select id from a where age(died, born) > interval '18 years'          | false
            """)
    void tellsWhetherKeysComeAsTimePasses(String query, boolean expected) {
        assertThat(new QueryShape(query).followsTheClock()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            select id from a where parent is not null and kind >= 1 | false
            select id from a where parent is null                   | true
            select id from a where parent is distinct from 1        | true
            select id from a where parent <=> null                  | true
            select coalesce(parent, id) from a                      | true
            """)
    void tellsWhetherANullMayBringAKey(String query, boolean expected) {
        assertThat(new QueryShape(query).seesNulls()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            select id from acme.a union all (select k.id from globex.a as k); | false
            select id from a where active                                    | true
            select id from a union (select id from b where active)           | true
            select a.id from a join b using (id)                             | true
            select a.id from a, b                                            | true
            """)
    void tellsWhetherItLeavesRowsOut(String query, boolean expected) {
        assertThat(new QueryShape(query).filtersRows()).isEqualTo(expected);
    }
}
