package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** An application whose data source sets the schema of the calling thread's tenant, with and without the manual's recipe. */
class SchemaPerTenantTest {

    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "public");
    private static final AtomicInteger QUERIES = new AtomicInteger();

    private DataSource pool;
    private DataSource byTenant;

    static class Users {
        private final JdbcTemplate jdbc;

        Users(DataSource byTenant) {
            jdbc = new JdbcTemplate(byTenant);
        }

        @BloomGuarded("users")
        public Optional<String> name(long id) {
            QUERIES.incrementAndGet();
            return jdbc.queryForList("select name from users where id = ?", String.class, id).stream()
                    .findFirst();
        }
    }

    @BeforeEach
    void createTenants() {
        Database database = Postgres.shared().newDatabase();
        pool = new DriverManagerDataSource(database.url(), database.user(), database.password());
        byTenant = new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
                Connection connection = super.getConnection();
                connection.setSchema(TENANT.get());
                return connection;
            }
        };
        List.of(
                        "create table users as select 9 id, 'template' as name",
                        "create schema acme; create table acme.users as select 1 id, 'Ann' as name",
                        "create schema globex; create table globex.users as select 2 id, 'Bob' as name",
                        "create view public.all_users as select id from acme.users union all select id from globex.users")
                .forEach(new JdbcTemplate(pool)::execute);
    }

    @AfterEach
    void forgetTenant() {
        TENANT.remove();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "database"})
    void aViewOverAllTenantsOnANamedDataSourceGuardsEachOfThem(String sharing) {
        try (ConfigurableApplicationContext context = application(sharing)
                .bean("pool", DataSource.class, () -> pool)
                .set(
                        "bloom-guard.guards.users.query=select id from public.all_users",
                        "bloom-guard.guards.users.data-source=pool")
                .start()) {
            Users users = context.getBean(Users.class);
            TENANT.set("acme");
            assertThat(users.name(1)).contains("Ann");
            assertThat(users.name(2)).isEmpty();
            TENANT.set("globex");
            assertThat(users.name(2)).contains("Bob");

            QUERIES.set(0);
            for (long id = 100; id < 120; id++) {
                assertThat(users.name(id)).isEmpty();
            }
            // A confirmation that the loaded machine delays lets its key pass.
            assertThat(QUERIES).hasValueLessThan(10);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "database"})
    void withoutTheRecipeTheFirstRowThatTheSourceLacksOpensTheGuard(String sharing) {
        try (ConfigurableApplicationContext context = application(sharing)
                .set("bloom-guard.guards.users.query=select id from users")
                .start()) {
            Users users = context.getBean(Users.class);
            for (int i = 0; i < 15; i++) {
                TENANT.set("acme");
                assertThat(users.name(1)).contains("Ann");
                TENANT.set("globex");
                assertThat(users.name(2)).contains("Bob");
            }
            assertThat(context.getBean(BloomGuards.class).get("users").status().rejecting())
                    .isFalse();
        }
    }

    /** The sampled audit is all but off, so that a lookup reaches the method only because of a hint. */
    private TestApp application(String sharing) {
        return TestApp.of()
                .bean("byTenant", DataSource.class, () -> byTenant)
                .bean("users", Users.class, () -> new Users(byTenant))
                .set("bloom-guard.sharing=" + sharing, "bloom-guard.defaults.audit.one-in=1000000");
    }
}
