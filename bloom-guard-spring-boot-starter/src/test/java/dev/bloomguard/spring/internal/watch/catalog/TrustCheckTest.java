package dev.bloomguard.spring.internal.watch.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import dev.bloomguard.spring.internal.source.LogScripts;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.MariaDb;
import dev.bloomguard.testservers.MySql;
import dev.bloomguard.testservers.Postgres;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Which set-ups leave a filter trusted. No guard is told of any write, so only one that confirms can find a new row. */
class TrustCheckTest {

    private static final String IDS = "select id from posts";
    private static final String INSERT = "insert into posts (id) values (7)";
    private static final String INSERT_ANOTHER = "insert into posts (id) values (1)";

    enum Server {
        H2,
        POSTGRESQL,
        MARIADB,
        MYSQL;

        /** Its user owns that database, and has no other rights. */
        Database newDatabase() {
            Database database = ownedDatabase();
            run(
                    database,
                    "create table posts (id bigint primary key, parent bigint, deleted boolean default false, due timestamp null)",
                    "create table others (id bigint primary key)");
            return database;
        }

        private Database ownedDatabase() {
            if (this == H2) {
                return new Database("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", "sa", "");
            }
            Database admin = newAsAdministrator();
            return asNewUser(admin, this == POSTGRESQL ? "all on schema public" : "all on *");
        }

        Database newAsAdministrator() {
            return switch (this) {
                case POSTGRESQL -> Postgres.shared().newDatabase();
                case MARIADB -> MariaDb.shared().newDatabase();
                default -> MySql.shared().newDatabase();
            };
        }

        String trigger(String table, String event, String body) {
            String head = "create trigger t_" + table + " before " + event + " on " + table + " for each row ";
            return this == POSTGRESQL
                    ? "create function t_" + table + "() returns trigger language plpgsql as $$begin "
                            + body.replace("set new", "new") + " return new; end$$; " + head + "execute function t_"
                            + table + "()"
                    : head + "begin " + body + " end";
        }

        String procedure(String body) {
            return "create procedure work() "
                    + (this == POSTGRESQL
                            ? "language plpgsql as $$begin " + body + " end$$"
                            : "begin " + body + " end");
        }
    }

    /** @param write brings the key 7 */
    @SuppressWarnings("ArrayRecordComponent") // Set-ups are never compared.
    record SetUp(String cause, String query, String write, String... schema) {
        @Override
        public String toString() {
            return cause + ": " + query + " " + List.of(schema);
        }
    }

    private static Stream<SetUp> everywhere(Server server) {
        return Stream.of(
                new SetUp("its query does more", "select id + 6 as id from posts", INSERT_ANOTHER),
                new SetUp("its query does more", IDS + " union select id from others", "insert into others values (7)"),
                new SetUp(
                        "its query does more",
                        "select min(id) as id from posts",
                        "delete from posts where id = 1",
                        INSERT,
                        INSERT_ANOTHER),
                new SetUp("its query does more", IDS + " where due is null or due <= current_timestamp", INSERT),
                new SetUp("compares due", IDS + " where due is null or due <= '2020-01-01'", INSERT),
                new SetUp("uses current_date", IDS + " where current_date is not null", INSERT),
                new SetUp("is a view", "select id from shown", INSERT, "create view shown as " + IDS),
                new SetUp(
                        "computes later",
                        "select later from posts",
                        INSERT_ANOTHER,
                        "alter table posts add later bigint generated always as (id + 6)"
                                + (server == Server.H2 ? "" : " stored")),
                new SetUp(
                        "cascades to parent",
                        "select parent from posts",
                        "update others set id = 7",
                        "alter table posts add foreign key (parent) references others (id) on update cascade",
                        "insert into others values (1)",
                        "insert into posts (id, parent) values (1, 1)"),
                new SetUp(
                        "cascades to parent",
                        IDS + " where parent is null",
                        "delete from others",
                        "alter table posts add foreign key (parent) references others (id) on delete set null",
                        "insert into others values (1)",
                        "insert into posts (id, parent) values (7, 1)"));
    }

    private static Stream<SetUp> withStoredCode(Server server) {
        String onPosts = "the trigger t_posts on posts does more";
        return Stream.of(
                new SetUp(
                        onPosts,
                        IDS,
                        INSERT_ANOTHER,
                        server.trigger("posts", "insert", "-- it must not\n set new.id = 7;")),
                new SetUp(
                        onPosts,
                        IDS + " where deleted = false",
                        "update posts set parent = 1",
                        "insert into posts (id, deleted) values (7, true)",
                        server.trigger("posts", "update", "set new.deleted = false;")),
                new SetUp(
                        "the trigger t_others names posts",
                        IDS,
                        "insert into others values (1)",
                        server.trigger("others", "insert", INSERT + ";")),
                new SetUp(
                        "the routine work names posts",
                        IDS,
                        "call work()",
                        INSERT_ANOTHER,
                        server.procedure(
                                "update posts set parent = (select max(id) from others where id > 0), id = 7;")),
                new SetUp(
                        "the routine work names shown",
                        IDS,
                        "call work()",
                        "create view shown as " + IDS,
                        server.procedure("insert into shown values (7);")),
                new SetUp(
                        "the routine work runs dynamic SQL",
                        IDS,
                        "call work()",
                        server.procedure(
                                server == Server.POSTGRESQL
                                        ? "execute 'insert into po' || 'sts (id) values (7)';"
                                        : "set @s = concat('insert into po', 'sts (id) values (7)'); prepare s from @s; execute s;")));
    }

    private static Stream<SetUp> particularTo(Server server) {
        return switch (server) {
            case H2 ->
                Stream.of(new SetUp(
                        "the routine MILLIS cannot be read",
                        IDS,
                        INSERT,
                        "create alias millis for 'java.lang.System.currentTimeMillis'"));
            case POSTGRESQL ->
                Stream.of(
                        new SetUp(
                                "the trigger t_posts",
                                IDS,
                                INSERT_ANOTHER,
                                server.trigger(
                                        "posts",
                                        "insert",
                                        "declare copy posts := new; begin copy.id := 7; return copy; end;")),
                        new SetUp(
                                "the rule keep names posts",
                                IDS,
                                "insert into others values (1)",
                                "create rule keep as on insert to others do also " + INSERT),
                        new SetUp(
                                "the routine stamp names posts",
                                IDS,
                                "insert into others default values",
                                "create function stamp() returns bigint language sql as '" + INSERT + " returning id'",
                                "alter table others alter id set default stamp()"),
                        new SetUp(
                                "the trigger t_part on part",
                                "select parent from parted",
                                "insert into parted values (1, 1)",
                                "create table parted (id bigint, parent bigint) partition by range (id)",
                                "create table part partition of parted default",
                                server.trigger("part", "insert", "new.parent := 7;")),
                        new SetUp(
                                "uses live",
                                "select id from posts p where p.live",
                                INSERT,
                                "create function live(p posts) returns boolean language sql as 'select now() > ''2020-01-01'''"));
            case MARIADB, MYSQL ->
                Stream.of(new SetUp(
                        "computes due",
                        IDS + " where due is not null",
                        "update posts set parent = 1",
                        "alter table posts modify due timestamp null on update current_timestamp",
                        INSERT));
        };
    }

    static Stream<Arguments> setUps() {
        return Stream.of(Server.values())
                .flatMap(server -> Stream.of(
                                everywhere(server),
                                particularTo(server),
                                server == Server.H2 ? Stream.<SetUp>empty() : withStoredCode(server))
                        .flatMap(setUps -> setUps)
                        .map(setUp -> Arguments.of(server, setUp)));
    }

    @ParameterizedTest
    @MethodSource("setUps")
    void whatIsNotPlainConfirms(Server server, SetUp setUp) {
        Database database = server.newDatabase();
        run(database, setUp.schema());
        assertConfirms(database, setUp.query(), setUp.write(), setUp.cause());
    }

    @ParameterizedTest
    @EnumSource
    void anOrdinaryTableIsTrusted(Server server) {
        Database database = server.newDatabase();
        run(
                database,
                "alter table posts add foreign key (parent) references others (id) on delete set null",
                "create view shown as " + IDS,
                "alter table posts add note varchar(9)");
        if (server != Server.H2) {
            run(
                    database,
                    server.trigger("posts", "update", "set new.due = now(); /* and */ set new.note = 'changed';"),
                    server.trigger("others", "insert", "set new.id = new.id + 1;"),
                    server.procedure("delete from others;"));
        }
        assertTrusted(database, IDS + " where deleted = false");
        assertTrusted(database, "select parent from posts");
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void aUserWhoCannotSeeTheCodeConfirms(Server server) {
        Database admin = server.newAsAdministrator();
        run(admin, "create table posts (id bigint primary key)");
        assertConfirms(asNewUser(admin, "select, insert, trigger on *"), IDS, INSERT, "needs TRIGGER and EXECUTE");

        Database user = asNewUser(admin, "select, insert, execute, trigger on *");
        assertTrusted(user, IDS);
        run(admin, "delete from posts", server.procedure(INSERT + ";"));
        assertConfirms(user, IDS, "call work()", "the routine work cannot be read");
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB", "MYSQL"})
    void theKeyLogLeavesItsTablesTrustedButCodeThatOnlyHasItsNamesDoesNot(Server server) {
        Database database = server.newAsAdministrator();
        // The log's own code has the word "parts" in it.
        run(database, "create table posts (id bigint primary key, slug varchar(9))", "create table parts (id bigint)");
        DriverManagerDataSource pool = dataSource(database);
        String script = LogScripts.of(
                Stream.of(IDS, "select slug, id from posts")
                        .map(query -> new JdbcKeySource("posts", pool, query, FormatChoice.AUTO))
                        .toList(),
                false);
        List<String> statements = List.of(script.split("\n//\n|\ndelimiter //\n"));
        run(
                database,
                (server == Server.POSTGRESQL ? statements : statements.subList(1, statements.size() - 1))
                        .toArray(String[]::new));

        assertTrusted(database, IDS);
        assertTrusted(database, "select id from parts");

        String trigger = new JdbcTemplate(pool)
                .queryForList(
                        "select trigger_name from information_schema.triggers where event_manipulation = 'INSERT' and trigger_schema = "
                                + (server == Server.POSTGRESQL ? "current_schema()" : "database()"),
                        String.class)
                .get(0);
        if (server == Server.POSTGRESQL) {
            String replace = "create or replace function bloom_guard_%s language plpgsql as $$begin %s end$$";
            run(
                    database,
                    replace.formatted(
                            "append(text, text[]) returns boolean", "insert into parts values (7); return false;"));
            assertConfirms(
                    database,
                    "select id from parts",
                    "insert into posts (id) values (2)",
                    "bloom_guard_append names parts");
            run(
                    database,
                    "drop trigger " + trigger + " on posts",
                    replace.formatted("never() returns trigger", "new.id := 7; return new;"),
                    "create trigger " + trigger
                            + " before insert on posts for each row execute function bloom_guard_never()");
        } else {
            run(
                    database,
                    "drop trigger " + trigger,
                    "create trigger " + trigger + " before insert on posts for each row set new.`id` = 7");
        }
        assertConfirms(database, IDS, INSERT_ANOTHER, "the trigger bloom_guard_");
    }

    @Test
    void theFunctionsOfAnExtensionLeaveATableTrusted() {
        Database database = Server.POSTGRESQL.newAsAdministrator();
        run(database, "create extension citext", "create table posts (id bigint, kind citext)");
        assertTrusted(database, IDS + " where kind = 'news'");
    }

    @Test
    void aTriggerInAnotherLanguageConfirms() {
        Database database = Server.POSTGRESQL.newDatabase();
        run(
                database,
                "create trigger same before update on others for each row execute function suppress_redundant_updates_trigger()");
        assertConfirms(database, IDS, INSERT, "the trigger same cannot be read");
    }

    @Test
    void aServerWhoseTriggersCannotBeReadConfirms() {
        Database database = new Database("jdbc:hsqldb:mem:" + UUID.randomUUID() + ";hsqldb.tx=mvcc", "sa", "");
        run(database, "create table posts (id bigint primary key)");
        assertConfirms(database, IDS, INSERT, "cannot read the triggers of HSQL");
    }

    private static void assertConfirms(Database database, String query, String write, String cause) {
        try (BloomGuard guard = guard(database, query)) {
            assertThat(guard.mightExist(7L)).isFalse();
            run(database, write);

            assertThat(guard.mightExist(7L)).isTrue();
            assertThat(guard.mightExist(8L)).isFalse();
            assertThat(guard.status().reason()).contains(cause, "sharing=database");
        }
    }

    private static void assertTrusted(Database database, String query) {
        try (BloomGuard guard = guard(database, query)) {
            assertThat(guard.status().reason()).isEqualTo("rejecting");
            assertThat(guard.mightExist(8L)).isFalse();
            assertThat(guard.status().confirmed()).isZero();
        }
    }

    private static BloomGuard guard(Database database, String query) {
        var rows = new JdbcKeySource("posts", dataSource(database), query, FormatChoice.AUTO);
        BloomGuard guard = BloomGuard.builder("posts")
                .keys(rows.checkedBy(same -> TrustCheck.whyNotTrusted("posts", same, new TableFacts())))
                .errorRate(1e-6)
                .build();
        guard.rebuild().join();
        return guard;
    }

    private static Database asNewUser(Database admin, String grant) {
        String user = "u" + UUID.randomUUID().toString().substring(0, 8);
        String password = admin.url().contains("postgresql") ? " password 'secret'" : " identified by 'secret'";
        run(admin, "create user " + user + password, "grant " + grant + " to " + user);
        return new Database(admin.url(), user, "secret");
    }

    private static void run(Database database, String... statements) {
        Stream.of(statements).forEach(new JdbcTemplate(dataSource(database))::execute);
    }

    private static DriverManagerDataSource dataSource(Database database) {
        return new DriverManagerDataSource(database.url(), database.user(), database.password());
    }
}
