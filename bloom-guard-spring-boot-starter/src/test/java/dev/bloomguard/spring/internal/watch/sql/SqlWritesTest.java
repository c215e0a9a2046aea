package dev.bloomguard.spring.internal.watch.sql;

import static dev.bloomguard.spring.internal.watch.sql.Value.Unstated.COMPUTED;
import static dev.bloomguard.spring.internal.watch.sql.Value.Unstated.DEFAULT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.spring.internal.watch.sql.Value.Literal;
import dev.bloomguard.spring.internal.watch.sql.Value.OneOf;
import dev.bloomguard.spring.internal.watch.sql.Value.Parameter;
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
                "set statement sql_mode = '' for update users set sku = ?",
                "with x as (select 1) update users set sku = ?",
                "load data infile 'x' into table users",
                "rename table staged to users",
                "{call fill(?)}",
                "{? = call fill()}",
                "do $$ begin perform fill(); end $$",
                "begin fill(); end;"
            })
    void seesAWriteOfTheKey(String sql) {
        assertThat(mayWriteTheSku(sql)).isTrue();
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
                "update users set name = (select sku from others), stock = stock + 1 order by sku limit 1",
                "update users u set u.name = a is distinct from b, tags = array[1, 2] where sku = ?",
                "insert into others (sku) select sku from users",
                "insert into users_log (note) values ('insert into users')",
                "begin; lock table users; set x = 1; truncate users; commit"
            })
    void seesNoWriteOfTheKey(String sql) {
        assertThat(mayWriteTheSku(sql)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "insert into users (sku) values (?) on duplicate key update name = ?",
                "insert into users (sku) values (?) on conflict do nothing",
                "insert into users (sku) values (?) on conflict (sku) do update set name = ?",
                "insert into users (sku) select ?",
                "insert into users (sku) (select ?)",
                "insert into users (sku, name) values (?)",
                "insert into users overriding user value values (?)",
                "insert ignore into users (sku) values (?)",
                "insert into users set sku = ?",
                "insert into users (a values ('",
                "replace into users (sku) values (?)",
                "merge into users (sku) key (sku) values (?)",
                "update ignore users set sku = ?",
                "update users set sku = ?, sku = ?",
                "update users set sku.part = ?",
                "update users set name = o.name from others o",
                "update users u join others o on u.id = o.id set u.name = ?"
            })
    void aRarerFormOfWriteIsUnknown(String sql) {
        assertThat(List.of(true, false))
                .allSatisfy(mysql -> assertThat(SqlWrites.of(sql, mysql).writes())
                        .contains(new TableWrite.Unknown(new TableName("", "users")))
                        .allMatch(TableWrite.Unknown.class::isInstance));
    }

    @Test
    void readsEachValueOfEachRow() {
        var insert =
                (TableWrite.Insert) only("INSERT INTO shop.`Users` (a, `B`, c) VALUES (?, concat(?, '?'), 'it''s'),"
                        + " (default, -4, ?), (array[?, ?], null, ?) returning a");

        assertThat(insert.table()).isEqualTo(new TableName("shop", "Users"));
        assertThat(insert.columns()).containsExactly("a", "b", "c");
        assertThat(insert.rows())
                .containsExactly(
                        List.of(new Parameter(1), COMPUTED, new Literal("it's")),
                        List.of(DEFAULT, new Literal(new BigDecimal(-4)), new Parameter(3)),
                        List.of(COMPUTED, new Literal(null), new Parameter(6)));
        assertThat(insert.returnsRows()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"insert into users default values", "insert into users () values ()", "insert users values ( )"})
    void readsARowOfDefaults(String sql) {
        assertThat(only(sql))
                .isEqualTo(new TableWrite.Insert(new TableName("", "users"), List.of(), List.of(List.of()), false));
    }

    @Test
    void readsWhatAnUpdateAssignsAndWhichRowsItMatches() {
        var update = (TableWrite.Update) only("update users u set u.a = ?, b = ? + 1"
                + " where (id in (?, ?) and (c = 1 or d = 2)) and e = ? and f = ? + 1 and g in (select 1, 2)");

        assertThat(update.assigned()).isEqualTo(Map.of("a", new Parameter(1), "b", COMPUTED));
        assertThat(update.matched())
                .isEqualTo(Map.of("id", new OneOf(List.of(new Parameter(3), new Parameter(4))), "e", new Parameter(5)));
        assertThat(((TableWrite.Update) only("update users set a = 1 where id = 1 and b = 2 or c = 3")).matched())
                .isEmpty();
    }

    @Test
    void deepTextIsReadWithoutFailure() {
        String deep = "(".repeat(50_000) + "?" + ")".repeat(50_000);
        var insert = (TableWrite.Insert) only("insert into users (a, b) values (" + deep + ", ?)");

        assertThat(insert.rows()).containsExactly(List.of(COMPUTED, new Parameter(2)));
        assertThat(only("update users set a = 1 where " + deep)).isInstanceOf(TableWrite.Update.class);
    }

    /** Some texts are in MySQL's syntax, and some in the standard's. */
    private static boolean mayWriteTheSku(String sql) {
        return mayWriteTheSku(SqlWrites.of(sql, true)) || mayWriteTheSku(SqlWrites.of(sql, false));
    }

    private static boolean mayWriteTheSku(SqlWrites read) {
        return read.callsProcedure()
                || read.writes().stream()
                        .filter(write -> write.table().plain().equals("users"))
                        .anyMatch(write -> !(write instanceof TableWrite.Update update)
                                || update.assigned().containsKey("sku"));
    }

    private static TableWrite only(String sql) {
        List<TableWrite> writes = SqlWrites.of(sql, true).writes();
        assertThat(writes).hasSize(1);
        return writes.get(0);
    }
}
