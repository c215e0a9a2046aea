package dev.bloomguard.spring.internal.source;

import static dev.bloomguard.spring.internal.source.LoggedGuards.SERVERS;
import static dev.bloomguard.spring.internal.source.LoggedGuards.awaitConfirming;
import static dev.bloomguard.spring.internal.source.LoggedGuards.awaitLog;
import static dev.bloomguard.spring.internal.source.LoggedGuards.eventually;
import static dev.bloomguard.spring.internal.source.LoggedGuards.inParallel;
import static dev.bloomguard.spring.internal.source.LoggedGuards.onEach;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.testservers.Database;
import java.io.StringReader;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;

/** What the key log serves, and how it is installed and trimmed. */
class KeyLogTest {

    @Test
    void everyKindOfWriteIsFoundAtOnceWithNoConfirmation() {
        onEach(List.of(Driver.POSTGRESQL, Driver.MARIADB, Driver.MYSQL, Driver.MYSQL_ON_MARIADB), db -> {
            BloomGuard guard = db.items();
            Map<String, String> writes = Map.of(
                    "plain", "insert into item (code) values ('plain')",
                    "old-2", "insert into item (code) select concat(code, '-2') from item where code like 'old'",
                    "\u00e9\u4e2d\ud83d\ude00,'", "insert into item (code) values ('\u00e9\u4e2d\ud83d\ude00,''')",
                    "", "insert into item (code) values ('')");
            writes.forEach((code, sql) -> {
                db.console.run(sql);
                assertThat(guard.mightExist(code)).as(sql).isTrue();
            });
            db.console.run(
                    "update item set code = 'renamed' where code = 'plain'", "update item set note = 'unlogged'");
            assertThat(guard.mightExist("renamed")).isTrue();
            db.console.run("insert into item (code) values ('old') "
                    + (db.postgres ? "on conflict (code) do update set" : "on duplicate key update")
                    + " code = 'upserted'");
            assertThat(guard.mightExist("upserted")).isTrue();

            assertThat(db.console.jdbc.queryForObject(
                            "select count(*) from bloom_guard_log where parts is not null", Integer.class))
                    .isEqualTo(6);
            awaitLog(guard, "absent");
            assertThat(guard.status().scans()).isOne();
        });
    }

    @Test
    void numbersUuidsBytesCompositesAndOddNamesAreServed() {
        onEach(SERVERS, db -> {
            String q = db.postgres ? "\"" : "`";
            String table = q + "Odd 'name' $bloom$ %s " + q + q + ";" + q;
            String column = q + "Key; %s --" + q;
            boolean hasUuids = !db.console.database.url().startsWith("jdbc:mysql");
            db.console.run("create table " + table + " (n bigint, d decimal(10, 2), u "
                    + (hasUuids ? "uuid" : "binary(16)") + ", b " + (db.postgres ? "bytea" : "varbinary(9)")
                    + ", p char(9), " + column + " varchar(9)" + (db.postgres ? ")" : " charset latin1)"));
            UUID id = UUID.randomUUID();
            record Case(String columns, Object present, Object absent) {}
            List<Case> cases = List.of(
                    new Case("n", -7L, 7L),
                    new Case("d", new BigDecimal("1.5"), new BigDecimal("1.51")),
                    new Case("u", id, UUID.randomUUID()),
                    new Case("b", new byte[] {0, -1, 44}, new byte[] {0}),
                    new Case("p", "pad", "pa"),
                    new Case("t.N, t." + column + " as k", List.of(-7L, "\u00e9,"), List.of(-7L, "x")));
            List<BloomGuard> guards = cases.stream()
                    .map(it -> db.build("select " + it.columns + " from " + table + " t", true))
                    .toList();
            guards.forEach(guard -> guard.rebuild().join());
            IntStream.range(0, cases.size()).forEach(i -> awaitLog(guards.get(i), cases.get(i).absent));

            String uuid = hasUuids ? "'" + id + "'" : "uuid_to_bin('" + id + "')";
            db.console.run("insert into " + table + " (n) values (1)");
            db.console.run("insert into " + table + " values (-7, 1.5, " + uuid + ", "
                    + (db.postgres ? "'\\x00ff2c'" : "x'00ff2c'") + ", 'pad', '\u00e9,')");

            for (int i = 0; i < cases.size(); i++) {
                assertThat(guards.get(i).mightExist(cases.get(i).present))
                        .as(cases.get(i).columns)
                        .isTrue();
                awaitLog(guards.get(i), cases.get(i).absent);
                assertThat(guards.get(i).status().scans())
                        .as(cases.get(i).columns)
                        .isOne();
            }
        });
    }

    @Test
    void guardsThatTheLogCannotServeConfirmAndSayWhy() {
        onEach(SERVERS, db -> {
            db.console.run(
                    "create table parent (id bigint primary key, day date)",
                    "create view seen as select id from parent");
            db.console.run(
                    db.postgres
                            ? "create table child () inherits (parent)"
                            : "create table child (id bigint, foreign key (id) references parent (id) on update cascade)");
            BloomGuard condition = db.build("select id from parent where id > 0", true);
            BloomGuard view = db.build("select id from seen", true);
            BloomGuard unseen = db.build("select id from " + (db.postgres ? "parent" : "child"), true);
            BloomGuard dates = db.build("select day from parent", true);
            db.items();

            awaitConfirming(condition, 1, "no condition");
            awaitConfirming(view, 1, "a view");
            awaitConfirming(unseen, 1, db.postgres ? "inheritance" : "cascade");
            assertThat(dates.status().reason()).contains("column 'day' has the type date");
        });
    }

    @Test
    void partitionsAreServedUnlessOneHasItsTriggerOff() {
        onEach(List.of(Driver.POSTGRESQL), db -> {
            db.console.run(
                    "create table item (code varchar(40), note varchar(40)) partition by list (note)",
                    "create table rest partition of item default",
                    "create table later (like item)",
                    "insert into later values ('attached', 'x')");
            BloomGuard guard = db.items();

            db.console.run(
                    "set session_replication_role = replica",
                    "insert into rest values ('direct')",
                    "reset session_replication_role");
            assertThat(guard.mightExist("direct")).isTrue();
            db.console.run("alter table item attach partition later for values in ('x')");
            assertThat(guard.mightExist("attached")).isTrue();
            awaitLog(guard, "absent");
            db.console.run("alter table later disable trigger all", "insert into item values ('unlogged', 'x')");
            assertThat(guard.mightExist("unlogged")).isTrue();
            awaitConfirming(guard, "absent", "lacks the key log's triggers");
        });
    }

    @Test
    void installingFromAnotherSchemaKeepsTheLogThatIsThere() {
        onEach(List.of(Driver.POSTGRESQL), db -> {
            db.items();
            db.console.run("create schema mine");
            try (Console other = db.console.with("currentSchema=mine,public");
                    LoggedGuards instance = new LoggedGuards(other.database)) {
                BloomGuard guard = instance.start("select code from item");
                awaitLog(guard, "absent");
                instance.insert("new");
                assertThat(guard.mightExist("new")).isTrue();
            }
        });
    }

    @Test
    void copyAndLoadDataAreLogged(@TempDir Path folder) throws Exception {
        try (LoggedGuards db = new LoggedGuards(Driver.POSTGRESQL.newDatabase());
                Connection connection = db.console.dataSource.getConnection()) {
            BloomGuard guard = db.items();
            connection
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn("copy item (code) from stdin", new StringReader("a\nb\n"));
            assertThat(List.of("a", "b")).allMatch(guard::mightExist);
            awaitLog(guard, "absent");
        }
        Path file = Files.writeString(folder.resolve("codes"), "a\nb\n");
        onEach(List.of(Driver.MARIADB, Driver.MYSQL), db -> {
            BloomGuard guard = db.items();
            db.console.run("set global local_infile = on");
            try (Console loader = db.console.with("allowLoadLocalInfile=true&allowLocalInfile=true")) {
                loader.run("load data local infile '" + file + "' into table item (code)");
            }
            assertThat(List.of("a", "b")).allMatch(guard::mightExist);
            awaitLog(guard, "absent");
        });
    }

    @Test
    void manyGuardsShareOneRead() {
        onEach(List.of(Driver.POSTGRESQL, Driver.MARIADB), db -> {
            List<BloomGuard> guards = IntStream.range(0, 16)
                    .mapToObj(i -> {
                        db.console.run("create table t" + i + " (id bigint primary key)");
                        return db.build("select id from t" + i, true);
                    })
                    .toList();
            guards.forEach(guard -> guard.rebuild().join());
            guards.forEach(guard -> awaitLog(guard, 0));
            long before = readsOf(guards.get(0));

            inParallel(
                    guards.stream().map(guard -> () -> IntStream.range(1, 200).forEach(guard::mightExist)));

            long rejected = guards.stream()
                    .mapToLong(guard -> guard.status().rejected())
                    .sum();
            assertThat(rejected).isGreaterThan(1_000).isGreaterThan(4 * (readsOf(guards.get(0)) - before));
        });
    }

    private static long readsOf(BloomGuard guard) {
        return ((GuardParts) guard).diagnosis().logReads();
    }

    @Test
    void instancesInstallAtTheSameMomentAndALaterOneDisturbsNobody() {
        onEach(SERVERS, db -> {
            db.console.run("create table item (code varchar(40) primary key, note varchar(40))");
            inParallel(IntStream.range(0, 3).mapToObj(i -> () -> {
                try (LoggedGuards instance = new LoggedGuards(db.console.database)) {
                    awaitLog(instance.start("select code from item"), "absent");
                }
            }));
            BloomGuard guard = db.items();

            try (LoggedGuards later = new LoggedGuards(db.console.database)) {
                later.items();
            }

            awaitLog(guard, "absent");
            assertThat(guard.status().scans()).isOne();
        });
    }

    @Test
    void writersNeedNoGrantAndCannotReadTheLogAndAUserWithoutRightsConfirms() {
        onEach(SERVERS, db -> {
            String user = "u" + UUID.randomUUID().toString().substring(0, 8);
            db.console.run(
                    db.postgres
                            ? "create user " + user + " password 'secret'"
                            : "create user " + user + " identified by 'secret'");
            db.console.run(
                    "create table item (code varchar(40) primary key, note varchar(40))",
                    "grant select, insert on item to " + user);
            if (db.postgres) {
                db.console.run("alter default privileges grant select on tables to " + user);
            }
            Database asUser = new Database(db.console.database.url(), user, "secret");
            try (LoggedGuards limited = new LoggedGuards(asUser)) {
                awaitConfirming(limited.start("select code from item"), "absent", "To install it");
                BloomGuard guard = db.items();

                limited.insert("theirs");

                assertThat(guard.mightExist("theirs")).isTrue();
                awaitLog(guard, "absent");
                assertThatThrownBy(() -> limited.console.run("select * from bloom_guard_log"))
                        .rootCause()
                        .hasMessageContaining("denied");
            }
        });
    }

    @Test
    void oldKeysAreTrimmedWhileAnOpenTransactionKeepsItsOwn() {
        onEach(SERVERS, db -> {
            BloomGuard guard = db.items();
            db.insert("early");
            try (Console open = new Console(db.console.database)) {
                open.run("begin", "insert into item (code) values ('open')");
                // Each instance trims as it starts. Three rounds take a mark, make it the watermark, and delete.
                eventually().until(() -> {
                    awaitLog(guard, "absent");
                    db.console.run(
                            db.postgres
                                    ? "update bloom_guard_log_state set marked_at = marked_at - interval '1 hour'"
                                    : "update bloom_guard_log set marked_at = marked_at - if(watermark > 1, 60, 3600) where id = -1");
                    try (LoggedGuards instance = new LoggedGuards(db.console.database)) {
                        instance.build("select code from item", false).rebuild().join();
                    }
                    return !db.console.finds("select 1 from bloom_guard_log where parts is not null");
                });
                guard.rebuild().join();
                open.run("commit");
            }
            assertThat(List.of("early", "open")).allMatch(guard::mightExist);
            awaitLog(guard, "absent");
            assertThat(guard.status().scans()).isEqualTo(2);
        });
    }
}
