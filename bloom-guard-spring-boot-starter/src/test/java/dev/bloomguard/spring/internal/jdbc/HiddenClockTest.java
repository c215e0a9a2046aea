package dev.bloomguard.spring.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.spring.internal.catalog.TableSource;
import dev.bloomguard.testservers.Database;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A view or a function whose text the guard cannot read may use the clock, so the filter is not trusted with it. */
class HiddenClockTest {

    private static final String POSTS = "create table posts (id bigint primary key, due timestamp)";
    private static final String DUE_POSTS =
            "create view due_posts as select id from posts where due <= current_timestamp";
    private static final String HAS_COME =
            "create function has_come(t timestamp) returns boolean no sql return t <= now()";

    @ParameterizedTest
    @EnumSource(names = {"MYSQL", "MARIADB"})
    void aUserWhoMayUseThemButNotReadThem(Driver driver) {
        try (Console owner = driver.open()) {
            owner.run(POSTS, DUE_POSTS, HAS_COME);
            try (Console user = asNewUser(owner, "select, execute on *")) {
                assertHidden(user.dataSource, "select id from due_posts", "due_posts");
                assertHidden(user.dataSource, "select id from posts where has_come(due)", "has_come");
                assertThat(doubtOf(user.dataSource, "select id from posts where sign(id) = 1"))
                        .isNull();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"MYSQL", "MARIADB"})
    void aUserWhoMayReadAViewButNotWhatItUses(Driver driver) {
        try (Console owner = driver.open()) {
            owner.run(
                    POSTS,
                    DUE_POSTS,
                    HAS_COME,
                    "create view front_page as select id from due_posts",
                    "create view shown_posts as select id from posts where has_come(due)",
                    "create view signed_posts as select id from posts where sign(id) = 1");
            try (Console user = asNewUser(
                    owner,
                    "select on posts",
                    "select, show view on front_page",
                    "select, show view on shown_posts",
                    "select, show view on signed_posts")) {
                assertHidden(user.dataSource, "select id from front_page", "due_posts");
                assertHidden(user.dataSource, "select id from shown_posts", "has_come");
                assertThat(doubtOf(user.dataSource, "select id from signed_posts"))
                        .isNull();
            }
        }
    }

    @Test
    void aCompiledFunctionUnlessItIsImmutable() {
        try (Console console = Driver.POSTGRESQL.open()) {
            console.run(
                    POSTS,
                    "create function moment() returns timestamptz stable language internal as 'now'",
                    "create function size(bigint) returns bigint immutable language internal as 'int8abs'");
            assertHidden(console.dataSource, "select id from posts where due <= moment()", "moment");
            assertThat(doubtOf(console.dataSource, "select size(id) as id from posts"))
                    .isNull();
        }
    }

    @Test
    void aForeignTable() {
        try (Console console = Driver.POSTGRESQL.open()) {
            console.run(
                    "create foreign data wrapper unused",
                    "create server elsewhere foreign data wrapper unused",
                    "create foreign table far_posts (id bigint) server elsewhere");
            assertHidden(console.dataSource, "select id from far_posts", "far_posts");
        }
    }

    @Test
    void aFunctionThatIsWrittenInJava() {
        try (Console console = Driver.H2.open()) {
            console.run(POSTS, "create alias millis for 'java.lang.System.currentTimeMillis'");
            assertHidden(console.dataSource, "select id from posts where id <= millis()", "millis");
            assertThat(doubtOf(console.dataSource, "select id from posts where sign(id) = 1"))
                    .isNull();
        }
    }

    /** H2 stands in for such a server. */
    @Test
    void aServerWhoseCatalogTheGuardDoesNotKnow() {
        try (Console console = Driver.H2.open()) {
            console.run(POSTS, DUE_POSTS, "create alias millis for 'java.lang.System.currentTimeMillis'");
            DataSource other = new Spy(console.dataSource)
                    .answering("getDatabaseProductName", (target, own) -> "Firebird")
                    .dataSource;
            assertHidden(other, "select id from due_posts", "due_posts");
            assertHidden(other, "select id from posts where id <= millis()", "millis");
            assertThat(doubtOf(other, "select abs(id) as id from posts")).isNull();
        }
    }

    @Test
    void aCatalogThatCannotBeRead() {
        try (Console console = Driver.POSTGRESQL.open()) {
            // This table hides the catalog's own, and lacks its columns.
            console.run(POSTS, DUE_POSTS, "create table public.pg_class (other int)");
            Spy misled = new Spy(console.dataSource).answering("getConnection", (target, own) -> {
                try (Statement statement = ((Connection) own).createStatement()) {
                    statement.execute("set search_path = public, pg_catalog");
                }
                return own;
            });
            assertThat(doubtOf(misled.dataSource, "select id from due_posts")).contains("catalog cannot be read");
        }
    }

    private static void assertHidden(DataSource database, String query, String name) {
        assertThat(doubtOf(database, query)).contains(name + ", whose text the guard cannot read");
    }

    /** Why a guard without JPA or MyBatis would always confirm. */
    private static @Nullable String doubtOf(DataSource database, String query) {
        return new TableSource(Console.source(database, query))
                .learnedBy("posts", List.of())
                .findUnseenWriter();
    }

    private static Console asNewUser(Console owner, String... grants) {
        String user = "u" + UUID.randomUUID().toString().substring(0, 8);
        owner.run("create user " + user + " identified by 'secret'");
        for (String grant : grants) {
            owner.run("grant " + grant + " to " + user);
        }
        return new Console(new Database(owner.database.url(), user, "secret"));
    }
}
