package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

class RememberedMissesTest {

    private final AtomicInteger queries = new AtomicInteger();
    private final ConfigurableApplicationContext app = TestApp.of(Users.class)
            .database()
            .bean("queries", AtomicInteger.class, () -> queries)
            // A second scan, to fit the filter, would forget the misses.
            .set("bloom-guard.guards.users.expected-keys=1000", "misses.brief=1ms")
            .start();
    private final Users users = app.getBean(Users.class);
    private final JdbcTemplate jdbc = app.getBean(JdbcTemplate.class);
    private final BloomGuards guards = app.getBean(BloomGuards.class);

    /** Mutable, and equal to any other with the same id. */
    static class Search {
        public long id;
        String name;

        Search(long id, String name) {
            this.id = id;
            this.name = name;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Search search && search.id == id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }
    }

    static class Users {

        private final JdbcTemplate jdbc;
        private final AtomicInteger queries;

        Users(JdbcTemplate jdbc, AtomicInteger queries) {
            this.jdbc = jdbc;
            this.queries = queries;
        }

        private String query(long id, String pattern) {
            queries.incrementAndGet();
            return jdbc.queryForObject(
                    "select max(name) from users where id = ? and name like ?", String.class, id, pattern);
        }

        @BloomGuarded(value = "users", rememberMisses = "10m")
        public String name(long id) {
            return query(id, "%");
        }

        @BloomGuarded(value = "users", rememberMisses = "${misses.brief}")
        public String briefly(long id) {
            return query(id, "%");
        }

        @BloomGuarded("users")
        public String forgetfully(long id) {
            return query(id, "%");
        }

        @BloomGuarded(value = "users", key = "#search.id", rememberMisses = "10m")
        public String find(Search search) {
            return query(search.id, search.name);
        }

        @BloomGuarded(value = "users", key = "#id", rememberMisses = "10m")
        public String opaque(long id, AtomicReference<String> name) {
            return query(id, name.get());
        }

        @BloomGuarded(value = "users", key = "#id", rememberMisses = "10m")
        public String racing(long id) {
            String name = query(id, "%");
            DURING_THE_CALL.getAndSet(() -> {}).run();
            return name;
        }

        @BloomAdd("users")
        public void insert(long id) {
            jdbc.update("insert into users values (?, 'new')", id);
        }
    }

    private static final AtomicReference<Runnable> DURING_THE_CALL = new AtomicReference<>(() -> {});

    @BeforeEach
    void deleteTheFirstUser() {
        jdbc.update("delete from users where id = 1");
    }

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void deletedKeyCostsOneQueryAndNoneAfterARebuild() {
        for (int i = 0; i < 10_000; i++) {
            assertThat(users.name(1)).isNull();
        }
        assertThat(queries).hasValue(1);
        assertThat(users.name(2)).isEqualTo("bob");

        guards.get("users").rebuild().join();
        queries.set(0);
        assertThat(users.forgetfully(1)).isNull();
        assertThat(queries).hasValue(0);
    }

    @Test
    void insertedKeyIsVisibleAtOnce() {
        users.name(1);
        users.insert(1);

        assertThat(users.name(1)).isEqualTo("new");
    }

    @Test
    void missThatRacesAnInsertIsNotRemembered() {
        DURING_THE_CALL.set(() -> users.insert(1));

        assertThat(users.racing(1)).isNull();
        assertThat(users.racing(1)).isEqualTo("new");
    }

    @Test
    void rebuildForgetsMisses() {
        users.name(1);
        jdbc.update("insert into users values (1, 'back')");
        guards.get("users").rebuild().join();

        assertThat(users.name(1)).isEqualTo("back");
    }

    @Test
    void missExpires() {
        users.briefly(1);
        jdbc.update("insert into users values (1, 'back')");

        await().until(() -> "back".equals(users.briefly(1)));
    }

    @Test
    void deleteThatIsRolledBackIsNotRemembered() {
        app.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
            jdbc.update("delete from users where id = 2");
            assertThat(users.name(2)).isNull();
            status.setRollbackOnly();
        });

        assertThat(users.name(2)).isEqualTo("bob");
    }

    @Test
    void mutableArgumentsAreRememberedByTheirWholeState() {
        Search search = new Search(2, "ada");
        assertThat(users.find(search)).isNull();
        assertThat(users.find(new Search(2, "ada"))).isNull();
        assertThat(queries).hasValue(1);

        search.name = "bob";
        assertThat(users.find(search)).isEqualTo("bob");
    }

    @Test
    void argumentsThatCannotBeCopiedAreNotRemembered() {
        AtomicReference<String> name = new AtomicReference<>("ada");
        assertThat(users.opaque(2, name)).isNull();
        name.set("bob");
        assertThat(users.opaque(2, name)).isEqualTo("bob");

        Search huge = new Search(2, "x".repeat(5_000));
        users.find(huge);
        users.find(huge);
        assertThat(queries).hasValue(4);
    }
}
