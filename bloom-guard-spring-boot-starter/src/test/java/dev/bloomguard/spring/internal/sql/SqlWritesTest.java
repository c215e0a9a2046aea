package dev.bloomguard.spring.internal.sql;

import static dev.bloomguard.spring.internal.sql.Value.Unstated.COMPUTED;
import static dev.bloomguard.spring.internal.sql.Value.Unstated.DEFAULT;
import static dev.bloomguard.spring.internal.sql.Value.Unstated.UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.spring.internal.sql.Value.Literal;
import dev.bloomguard.spring.internal.sql.Value.OneOf;
import dev.bloomguard.spring.internal.sql.Value.Parameter;
import dev.bloomguard.spring.internal.sql.Value.Proposed;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlWritesTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "insert into users (name) values (?)",
                "/* why */ -- more\n INSERT IGNORE `shop`.`Users` SET name = ?",
                "# why\nreplace users values (1)",
                "insert into [users] select * from others",
                "update users s1_0 set s1_0.sku=? where id=?",
                "update users set name = a is distinct from b, sku = ?",
                "update users set returning = 1, t.order = 2, sku = ?",
                "update users set (name, sku) = (select 1, 2)",
                "update users set name = 'it\\'s', sku = ?",
                "update users set name = 'c:\\', sku = 'x'",
                "update others o join users u on u.id = o.id set u.sku = o.sku",
                "update others o, users set sku = o.code",
                "update (others join users using (id)) set sku = 1",
                "update u set sku = ? from others o join users u on u.id = o.id",
                "with x as (update users set sku = ? returning id) select * from x",
                "with x as (select 1) insert into users select * from x",
                "select id from final table (insert into users (name) values (?))",
                "select 1; insert into users (name) values (?)",
                "delete from others insert into users (name) values (?)",
                "/*!50000 insert into users (name) values (?) */",
                "merge into users u using others o on (u.id = o.id) when not matched then insert (id) values (o.id)",
                "insert all into others values (1) into users values (2) select 1 from dual",
                "explain analyze insert into users values (1)",
                "set statement max_statement_time = 9 for insert into users (sku) values (?)",
                "set statement sql_mode = '' for call fill()",
                "update users set _rowid = 7",
                "load data infile 'x' into table users",
                "rename table staged to users",
                "{call fill(?)}",
                "{? = call fill()}",
                "do $$ begin perform fill(); end $$",
                "begin fill(); end;"
            })
    void seesAWriteOfTheKey(String sql) {
        assertThat(SqlWrites.of(sql).mayAddKeys("shop.\"USERS\"", List.of("`sku`")))
                .isTrue();
        assertThat(SqlWrites.isPlainSelect(sql)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "select sku from users for update",
                "select (replace(sku, 'a', 'b')), (insert(sku, 1, 1, 'x')) from users",
                "with x as (select sku from users) select replace(sku, 'a', 'b') from x for update of x",
                "(select sku from users) union (select sku from others)",
                "delete from users where sku = ?",
                "update users set name = 'sku = 1' /* , sku = 2 */ where sku = ?",
                "update users set sku = sku, name = (select sku from others) order by sku limit 1",
                "update others o join users u on u.id = o.id set o.sku = u.sku",
                "update others set sku = u.sku from users u where u.id = others.id",
                "update users u join (select 1 id) x on x.id = u.id set u.name = ?",
                "insert into others (sku) select sku from users",
                "insert into users_log (note) values ('insert into users')",
                "create temporary table copy as select * from users",
                "begin; lock table users; set x = 1; truncate users; commit"
            })
    void seesNoWriteOfTheKey(String sql) {
        assertThat(SqlWrites.of(sql).mayAddKeys("users", List.of("sku"))).isFalse();
    }

    @Test
    void withoutColumnsAnyUpdateCounts() {
        assertThat(SqlWrites.of("update users set name = ?").mayAddKeys("users", List.of()))
                .isTrue();
    }

    @Test
    void readsEachValueOfEachRow() {
        var insert = (TableWrite.Insert) only("insert into users (a, b, c) values (?, concat(?, '?'), 'it''s'),"
                + " (default, -4, cast(? as uuid)) as fresh on duplicate key update a = fresh.b, b = values(c),"
                + " c = last_insert_id(c)");

        assertThat(insert.columns()).containsExactly("a", "b", "c");
        assertThat(insert.rows())
                .containsExactly(
                        List.of(new Parameter(1), COMPUTED, new Literal("it's")),
                        List.of(DEFAULT, new Literal(new BigDecimal(-4)), new Parameter(3)));
        assertThat(insert.onConflict())
                .isEqualTo(Map.of("a", new Proposed("b"), "b", new Proposed("c"), "c", UNCHANGED));
        assertThat(insert.maySkipRows()).isTrue();
    }

    @Test
    void readsTheParametersThatAQuerySelects() {
        var insert = (TableWrite.Insert)
                only("insert into users (a, b) select ? as a, b from others where c = ? union all select ?, null");

        assertThat(insert.fromQuery()).isTrue();
        assertThat(insert.rows())
                .containsExactly(List.of(new Parameter(1), COMPUTED), List.of(new Parameter(3), new Literal(null)));
    }

    @Test
    void readsWhatAnUpdateAssignsAndWhichRowsItMatches() {
        var update = (TableWrite.Update) only("update users set a = case id when ? then ? else a end, b = ? + 1"
                + " where (id in (?, ?) and (c = 1 or d = 2)) and e = ? and f = ? + 1");

        assertThat(update.assigned())
                .isEqualTo(Map.of("a", new OneOf(List.of(new Parameter(2), UNCHANGED)), "b", COMPUTED));
        assertThat(update.matched())
                .isEqualTo(Map.of("id", new OneOf(List.of(new Parameter(4), new Parameter(5))), "e", new Parameter(6)));
        assertThat(((TableWrite.Update) only("update users set a = 1 where id = 1 and b = 2 or c = 3")).matched())
                .isEmpty();
    }

    @Test
    void deepAndUnbalancedTextIsReadWithoutFailure() {
        String deep = "(".repeat(50_000) + "?" + ")".repeat(50_000);
        var insert = (TableWrite.Insert) only("insert into users (a, b) values (" + deep + ", ?)");

        assertThat(insert.rows()).containsExactly(List.of(COMPUTED, new Parameter(2)));
        assertThat(only("insert into users (a values ('")).isInstanceOf(TableWrite.Unknown.class);
    }

    @Test
    void readsAQueryOfOneTable() {
        QueriedColumns query =
                QueriedColumns.of("SELECT DISTINCT u.tenant, `SKU` as k FROM shop.users u WHERE active;");

        assertThat(query.table()).isEqualTo("users");
        assertThat(query.columns()).containsExactly("tenant", "sku");
        assertThat(query.conditions()).contains("active").doesNotContain("sku");
        assertThat(QueriedColumns.of("select id from users").conditions()).isEmpty();
        assertThat(QueriedColumns.of("select lower(mail) from users").columns()).isEmpty();
        assertThat(QueriedColumns.of("select * from users").dependsOn("any")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select id from users, others",
                "select id from users join others using (id)",
                "select id from users union select id from others",
                "select id from (select id from users) u",
                "select x from generate_series(1, 3) x",
                "with u as (select id from users) select id from u",
                "select 1"
            })
    void readsNoOtherQuery(String query) {
        assertThat(QueriedColumns.of(query)).isNull();
    }

    private static TableWrite only(String sql) {
        List<TableWrite> writes = SqlWrites.of(sql, true).writes();
        assertThat(writes).hasSize(1);
        return writes.get(0);
    }
}
