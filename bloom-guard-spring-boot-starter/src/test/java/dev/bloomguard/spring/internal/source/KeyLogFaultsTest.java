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
import dev.bloomguard.testservers.ChildJvm;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.DatabaseServer;
import dev.bloomguard.testservers.MariaDb;
import dev.bloomguard.testservers.MySql;
import dev.bloomguard.testservers.Postgres;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whatever happens to the trigger, the log or the server, the guard confirms, says why, and returns by itself. */
class KeyLogFaultsTest {

    @Test
    void crashAndPromotionOfAReplicaThatIsBehindLoseNoRow() {
        inParallel(Stream.<Supplier<DatabaseServer>>of(Postgres::start, MariaDb::start, MySql::start)
                .map(start -> () -> {
                    try (DatabaseServer server = start.get()) {
                        Database database = server.newDatabase();
                        try (LoggedGuards first = new LoggedGuards(database)) {
                            first.items();
                        }
                        server.stopAndCopyData();
                        server.restart();
                        try (LoggedGuards db = new LoggedGuards(database)) {
                            BloomGuard guard = db.items();
                            writeAndFind(database, guard, "before-");

                            server.kill();
                            eventually()
                                    .until(() -> guard.mightExist("absent")
                                            && !guard.status().rejecting());
                            server.restart();
                            writeAndFind(database, guard, "after-crash-");
                            awaitLog(guard, "absent");

                            // The replica hands out the ids again that the guard has read already.
                            server.killAndUseCopy();
                            if (server instanceof Postgres postgres) {
                                postgres.restartAsReplica();
                                eventually()
                                        .until(() -> guard.mightExist("absent")
                                                && !guard.status().rejecting());
                                try (Console console = new Console(database)) {
                                    console.run("select pg_promote()");
                                }
                            } else {
                                server.restart();
                            }
                            writeAndFind(database, guard, "after-promotion-");
                            awaitLog(guard, "absent");
                            assertThat(IntStream.range(0, 20)).allMatch(i -> guard.mightExist("after-promotion-" + i));
                        }
                    }
                }));
    }

    private static void writeAndFind(Database database, BloomGuard guard, String prefix) {
        try (Console console = new Console(database)) {
            for (int i = 0; i < 20; i++) {
                console.jdbc.update("insert into item (code) values (?)", prefix + i);
                assertThat(guard.mightExist(prefix + i))
                        .as(database.url() + " " + prefix + i)
                        .isTrue();
            }
        }
    }

    @Test
    void triggerThatIsOffAndThenOnAgain() {
        onEach(SERVERS, db -> {
            BloomGuard guard = db.items();
            String trigger = db.console.jdbc.queryForObject(
                    "select trigger_name from information_schema.triggers where event_manipulation = 'INSERT' and trigger_schema = "
                            + (db.postgres ? "current_schema()" : "database()"),
                    String.class);

            db.console.run(db.postgres ? "alter table item disable trigger " + trigger : "drop trigger " + trigger);
            db.insert("unlogged");
            assertThat(!db.postgres || guard.mightExist("unlogged")).isTrue();
            awaitConfirming(guard, "absent", "lacks the key log's triggers");
            db.insert("unlogged too");

            try (LoggedGuards installer = new LoggedGuards(db.console.database)) {
                installer.items();
            }
            awaitLog(guard, "absent");
            assertThat(List.of("unlogged", "unlogged too")).allMatch(guard::mightExist);
        });
    }

    @Test
    void swappedTable() {
        onEach(SERVERS, db -> {
            BloomGuard guard = db.items();
            db.console.run(
                    "create table fresh (code varchar(40) primary key, note varchar(40))",
                    "insert into fresh (code) values ('swapped')");

            db.console.run("alter table item rename to retired", "alter table fresh rename to item");

            assertThat(!db.postgres || guard.mightExist("swapped")).isTrue();
            awaitConfirming(guard, "absent", "lacks the key log's triggers");
            try (LoggedGuards installer = new LoggedGuards(db.console.database)) {
                installer.items();
            }
            awaitLog(guard, "absent");
            assertThat(guard.mightExist("swapped")).isTrue();
        });
    }

    @Test
    void renamedOrRetypedColumnBreaksNoWrite() {
        onEach(SERVERS, db -> {
            BloomGuard guard = db.items();

            db.console.run(
                    "alter table item rename column code to label",
                    "insert into item (label) values ('meanwhile')",
                    "update item set note = 'x'");
            db.console.run("alter table item rename column label to code");

            assertThat(guard.mightExist("meanwhile")).isTrue();
            awaitLog(guard, "absent");
            assertThat(guard.mightExist("meanwhile")).isTrue();
            if (db.postgres) {
                assertThatThrownBy(() -> db.console.run("alter table item alter code type bytea using code::bytea"))
                        .rootCause()
                        .hasMessageContaining("trigger");
            } else {
                db.console.run(
                        "alter table item modify code varbinary(40)", "insert into item (code) values (x'ff00')");
                eventually()
                        .until(() -> guard.mightExist("meanwhile")
                                && guard.status().reason().contains("key format changed"));
            }
        });
    }

    @Test
    void logThatIsEmptiedOrLocked() {
        onEach(SERVERS, db -> {
            BloomGuard guard = db.items();
            db.insert("first");
            awaitLog(guard, "absent");

            db.insert("unread");
            db.console.run("truncate table bloom_guard_log");
            db.insert("same id");
            assertThat(List.of("unread", "same id")).allMatch(guard::mightExist);
            awaitLog(guard, "absent");
            assertThat(List.of("unread", "same id")).allMatch(guard::mightExist);

            db.console.run("begin", db.postgres ? "lock table bloom_guard_log" : "lock tables bloom_guard_log write");
            awaitConfirming(guard, "absent", "took too long");
            db.console.run(db.postgres ? "commit" : "unlock tables");
            awaitLog(guard, "absent");
        });
    }

    @Test
    void tooManyGapsConfirmUntilTheyHavePassed() {
        onEach(List.of(Driver.MARIADB), db -> {
            BloomGuard guard = db.items();

            db.console.run(
                    "set auto_increment_increment = 2",
                    "insert into item (code) select concat('n', seq) from seq_1_to_900");

            awaitConfirming(guard, "absent", "many ids are missing");
            awaitLog(guard, "absent");
            assertThat(IntStream.rangeClosed(1, 900)).allMatch(i -> guard.mightExist("n" + i));
            assertThat(guard.status().scans()).isOne();
        });
    }

    /** MariaDB takes minutes for five million rows, so it gets as many as {@code -Dimport.rows} says, or fewer. */
    @Test
    void largeImportIsReadInASmallHeap() {
        inParallel(Stream.of(Driver.POSTGRESQL, Driver.MARIADB).map(driver -> () -> {
            Database database = driver.newDatabase();
            int rows = Integer.getInteger("import.rows", driver == Driver.POSTGRESQL ? 5_000_000 : 500_000);
            try (ChildJvm jvm = ChildJvm.start(
                    Import.class,
                    List.of("-Xmx128m", "-XX:+ExitOnOutOfMemoryError"),
                    database.url(),
                    database.user(),
                    database.password(),
                    "" + rows)) {
                jvm.awaitLine("found all");
            }
        }));
    }

    static final class Import {
        private Import() {}

        public static void main(String[] arguments) {
            int rows = Integer.parseInt(arguments[3]);
            try (LoggedGuards db = new LoggedGuards(new Database(arguments[0], arguments[1], arguments[2]))) {
                db.console.run("create table item (id bigint primary key)");
                BloomGuard guard = db.start("select id from item");
                awaitLog(guard, 0);

                db.console.run("insert into item select * from "
                        + (db.postgres ? "generate_series(1, " + rows + ")" : "seq_1_to_" + rows));

                assertThat(guard.mightExist(rows)).isTrue();
                awaitLog(guard, 0);
                assertThat(guard.status().scans()).isOne();
                assertThat(IntStream.rangeClosed(1, rows).allMatch(guard::mightExist))
                        .isTrue();
                System.out.println("found all");
            }
        }
    }
}
