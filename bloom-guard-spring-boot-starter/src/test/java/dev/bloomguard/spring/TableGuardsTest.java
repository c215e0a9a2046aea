package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.MariaDb;
import dev.bloomguard.testservers.Postgres;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** Guards whose annotation names a table and its columns. */
class TableGuardsTest {
    static class Links {
        private final JdbcTemplate jdbc;

        Links(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @BloomGuarded(table = "link", column = "code")
        public List<String> find(String code) {
            return jdbc.queryForList("select code from link where code = ?", String.class, code);
        }
    }

    static class Names {
        private final JdbcTemplate jdbc;

        Names(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @BloomGuarded(table = "order", column = "user", key = "#key")
        public List<String> reserved(String sql, String key) {
            return jdbc.queryForList(sql, String.class, key);
        }

        @BloomGuarded(table = "ShortLink", column = "short code", key = "#key")
        public List<String> mixed(String sql, String key) {
            return jdbc.queryForList(sql, String.class, key);
        }

        @BloomGuarded(table = "\"a.b\"", column = "`Key`", key = "#key")
        public List<String> quoted(String sql, String key) {
            return jdbc.queryForList(sql, String.class, key);
        }

        @BloomGuarded(
                table = "table_guards.link",
                column = {"tenant", "code"},
                key = "{#tenant, #code}")
        public List<String> composite(long tenant, String code) {
            return jdbc.queryForList(
                    "select code from table_guards.link where tenant = ? and code = ?", String.class, tenant, code);
        }

        @BloomGuarded(table = "person", column = "email")
        public List<String> findIgnoreCase(String email) {
            return jdbc.queryForList("select email from person where upper(email) = upper(?)", String.class, email);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2", "postgresql", "mariadb"})
    void namesNeedNoQuotesAndRowsFromOutsideAreFound(String server) {
        Database database =
                switch (server) {
                    case "postgresql" -> Postgres.shared().newDatabase();
                    case "mariadb" -> MariaDb.shared().newDatabase();
                    default -> h2();
                };
        Function<String, String> sql = text -> server.equals("mariadb") ? text.replace('"', '`') : text;
        JdbcTemplate outside = new JdbcTemplate(plain(database));
        Stream.of(
                        "create table link (code varchar(20) primary key)",
                        "create table person (email varchar(20) primary key)",
                        "create table \"order\" (\"user\" varchar(20) primary key)",
                        "create table \"ShortLink\" (\"short code\" varchar(20) primary key)",
                        "create table \"a.b\" (\"Key\" varchar(20) primary key)",
                        "create schema table_guards",
                        "create table table_guards.link (tenant bigint, code varchar(20), primary key (tenant, code))")
                .map(sql)
                .forEach(outside::execute);

        try (var app = on(database, Links.class, Names.class).start()) {
            Names names = app.getBean(Names.class);
            String reserved = sql.apply("select \"user\" from \"order\" where \"user\" = ?");
            String mixed = sql.apply("select \"short code\" from \"ShortLink\" where \"short code\" = ?");
            String quoted = sql.apply("select \"Key\" from \"a.b\" where \"Key\" = ?");
            Function<String, Runnable> insert = row -> () -> outside.execute(sql.apply("insert into " + row));

            assertGuards(app, "link-code", app.getBean(Links.class)::find, insert.apply("link values ('new')"));
            assertGuards(
                    app, "order-user", key -> names.reserved(reserved, key), insert.apply("\"order\" values ('new')"));
            assertGuards(
                    app,
                    "short-link-short-code",
                    key -> names.mixed(mixed, key),
                    insert.apply("\"ShortLink\" values ('new')"));
            assertGuards(app, "a-b-key", key -> names.quoted(quoted, key), insert.apply("\"a.b\" values ('new')"));
            assertGuards(
                    app,
                    "table-guards-link-tenant-code",
                    key -> names.composite(7, key),
                    insert.apply("table_guards.link values (7, 'new')"));
            assertGuards(app, "person-email", names::findIgnoreCase, insert.apply("person values ('NEW')"));
        }
    }

    static class Reserved {
        private final JdbcTemplate jdbc;

        Reserved(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @BloomGuarded(table = "order", column = "ShortCode", key = "#key")
        public List<String> find(String sql, String key) {
            return jdbc.queryForList(sql, String.class, key);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb"})
    void theKeyLogVouchesForSuchAGuard(String server) {
        boolean mariadb = server.equals("mariadb");
        Database database =
                mariadb ? MariaDb.shared().newDatabase() : Postgres.shared().newDatabase();
        Function<String, String> sql = text -> mariadb ? text.replace('"', '`') : text;
        JdbcTemplate outside = new JdbcTemplate(plain(database));
        outside.execute(sql.apply("create table \"order\" (\"ShortCode\" varchar(20) primary key)"));
        String select = sql.apply("select \"ShortCode\" from \"order\" where \"ShortCode\" = ?");

        try (var app = on(database, Reserved.class)
                .set("bloom-guard.sharing=log", "bloom-guard.defaults.log.install=true")
                .start()) {
            Reserved orders = app.getBean(Reserved.class);
            BloomGuard guard = TestApp.guard(app, "order-short-code");
            await().pollInSameThread().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                assertThat(orders.find(select, "new")).isEmpty();
                assertThat(guard.status().rejected())
                        .as(guard.status().reason())
                        .isPositive();
            });

            outside.execute(sql.apply("insert into \"order\" values ('new')"));

            assertThat(orders.find(select, "new")).containsExactly("new");
        }
    }

    static class WrongTable {
        @BloomGuarded(table = "lnk", column = "code")
        public List<String> find(String code) {
            return List.of();
        }
    }

    static class WrongColumn {
        @BloomGuarded(table = "link", column = "user")
        public List<String> find(String code) {
            return List.of();
        }
    }

    static class WrongSchema {
        @BloomGuarded(table = "pubic.link", column = "code")
        public List<String> find(String code) {
            return List.of();
        }
    }

    static class Ambiguous {
        @BloomGuarded(table = "links", column = "code")
        public List<String> find(String code) {
            return List.of();
        }
    }

    static class NoColumn {
        @BloomGuarded(table = "link")
        public List<String> find(String code) {
            return List.of();
        }
    }

    static class AlsoAnEntity {
        @BloomGuarded(table = "link", column = "code", entity = String.class)
        public List<String> find(String code) {
            return List.of();
        }
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(WrongTable.class, "There is no table 'lnk'. The nearest names are [LINK, "),
                Arguments.of(WrongColumn.class, "LINK has no column 'user'. The nearest names are [USERS, CODE]"),
                Arguments.of(WrongSchema.class, "There is no schema 'pubic'. The nearest names are [PUBLIC, "),
                Arguments.of(Ambiguous.class, "has both LINKS and links. Put the one that you mean in quotes"),
                Arguments.of(NoColumn.class, "table and column go together"),
                Arguments.of(AlsoAnEntity.class, "both a table and an entity"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeFailsTheStartUpAndNamesItsPlace(Class<?> bean, String message) {
        Database database = h2();
        new JdbcTemplate(plain(database))
                .execute("create table account (id int); create table link (code varchar(9), users int);"
                        + " create table links (code int); create table \"links\" (code int)");

        assertThatThrownBy(() -> on(database, bean).start())
                .hasStackTraceContaining("@BloomGuarded on " + bean.getSimpleName() + ".find(String): ")
                .hasStackTraceContaining(message);
    }

    @Test
    void aRunnerMayCreateTheTable() {
        Database database = h2();
        JdbcTemplate outside = new JdbcTemplate(plain(database));
        ApplicationRunner migration = arguments -> outside.execute("create table link (code varchar(20))");

        try (var app = on(database, Links.class)
                .bean("migration", ApplicationRunner.class, () -> migration)
                .start()) {
            assertGuardsLinks(app, outside);
        }
    }

    @Test
    void aDatabaseThatIsDownDoesNotStopTheStartUp() {
        Database down = new Database("jdbc:h2:mem:absent;IFEXISTS=TRUE", "sa", "");

        try (var app = TestApp.of(Links.class)
                .with(JdbcTemplateAutoConfiguration.class)
                .bean("dataSource", DataSource.class, () -> plain(down))
                .start()) {
            assertThat(TestApp.guard(app, "link-code").mightExist("any")).isTrue();
        }
    }

    static class TwoDatabases {
        @Bean
        DataSource archive() {
            return withLinks();
        }

        @Bean
        @Primary
        DataSource current() {
            return withLinks();
        }

        @Bean
        JdbcTemplate jdbc(@Qualifier("archive") DataSource archive) {
            return new JdbcTemplate(archive);
        }
    }

    @Test
    void ofTwoDatabasesThePrimaryIsNotTakenForGranted() {
        assertThatThrownBy(() -> TestApp.of(TwoDatabases.class, Links.class).start())
                .hasStackTraceContaining("cannot tell which DataSource has its table")
                .hasStackTraceContaining("bloom-guard.guards.link-code.data-source");
    }

    @ParameterizedTest
    @ValueSource(strings = {"guards.link-code", "defaults"})
    void aSettingNamesTheDatabase(String scope) {
        try (var app = TestApp.of(TwoDatabases.class, Links.class)
                .set("bloom-guard." + scope + ".data-source=archive")
                .start()) {
            assertGuardsLinks(app, app.getBean(JdbcTemplate.class));
        }
    }

    static class Wrapped {
        @Bean
        DriverManagerDataSource pool() {
            return withLinks();
        }

        @Bean
        @Primary
        DataSource lazy(DriverManagerDataSource pool) {
            return new LazyConnectionDataSourceProxy(pool);
        }
    }

    @Test
    void aWrapperAndItsPoolAreOneDatabase() {
        try (var app = TestApp.of(Wrapped.class, Links.class)
                .with(JdbcTemplateAutoConfiguration.class)
                .start()) {
            assertGuardsLinks(app, app.getBean(JdbcTemplate.class));
        }
    }

    private static void assertGuardsLinks(ConfigurableApplicationContext app, JdbcTemplate outside) {
        assertGuards(
                app,
                "link-code",
                app.getBean(Links.class)::find,
                () -> outside.execute("insert into link values ('new')"));
    }

    /** The key "new" is rejected, and found as soon as it has been inserted. */
    private static void assertGuards(
            ConfigurableApplicationContext app, String name, Function<String, List<String>> find, Runnable insert) {
        BloomGuard guard = TestApp.guard(app, name);
        await().pollInSameThread().pollDelay(Duration.ZERO).untilAsserted(() -> {
            assertThat(find.apply("new")).isEmpty();
            assertThat(guard.status().confirmed())
                    .as(name + ": " + guard.status().reason())
                    .isPositive();
        });
        insert.run();
        assertThat(find.apply("new")).as(name).hasSize(1);
    }

    private static TestApp on(Database database, Class<?>... beans) {
        return TestApp.of(beans)
                .with(DataSourceAutoConfiguration.class, JdbcTemplateAutoConfiguration.class)
                .set(
                        "spring.datasource.url=" + database.url(),
                        "spring.datasource.username=" + database.user(),
                        "spring.datasource.password=" + database.password());
    }

    private static Database h2() {
        return new Database("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", "sa", "");
    }

    private static DriverManagerDataSource plain(Database database) {
        return new DriverManagerDataSource(database.url(), database.user(), database.password());
    }

    private static DriverManagerDataSource withLinks() {
        DriverManagerDataSource database = plain(h2());
        new JdbcTemplate(database).execute("create table link (code varchar(20))");
        return database;
    }
}
