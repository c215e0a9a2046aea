package com.example.sharded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.GuardStatus;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.MariaDb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Users are split over two tables. Reads go to a replica, which has only the older rows. */
class ShardingSphereTest {

    private static final String RULES = """
            rules:
            - !READWRITE_SPLITTING
              dataSourceGroups:
                shop: { writeDataSourceName: main, readDataSourceNames: [replica] }
            - !SHARDING
              tables:
                users:
                  actualDataNodes: shop.users_${0..1}
                  tableStrategy:
                    standard: { shardingColumn: id, shardingAlgorithmName: byId }
              shardingAlgorithms:
                byId:
                  type: INLINE
                  props:
                    algorithm-expression: users_${id % 2}
            - !MASK
              tables:
                users:
                  columns:
                    phone: { maskAlgorithm: hashed }
              maskAlgorithms:
                hashed: { type: MD5 }
            """;

    private static JdbcTemplate primary;
    private static ConfigurableApplicationContext context;
    private static Users users;

    @SpringBootApplication
    static class Users {
        private final JdbcTemplate jdbc;

        Users(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @BloomGuarded("names")
        public Optional<Long> byName(String name) {
            return find("name", name);
        }

        @BloomGuarded("ids")
        public Optional<Long> byId(long id) {
            return find("id", id);
        }

        @BloomGuarded("phones")
        public Optional<Long> byPhone(String phone) {
            return find("phone", phone);
        }

        private Optional<Long> find(String column, Object key) {
            return jdbc.queryForList("select id from users where " + column + " = ?", Long.class, key).stream()
                    .findFirst();
        }
    }

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        Database main = newDatabase();
        Database replica = newDatabase();
        primary = console(main);
        primary.update("insert into users_1 values (3, 'Newer', '333')");
        String settings = "dataSources:\n" + describe("main", main) + describe("replica", replica) + RULES;
        Path file = Files.writeString(folder.resolve("sharding.yaml"), settings);
        context = SpringApplication.run(
                Users.class,
                "--spring.datasource.driver-class-name=org.apache.shardingsphere.driver.ShardingSphereDriver",
                "--spring.datasource.url=jdbc:shardingsphere:absolutepath:" + file,
                "--bloom-guard.sharing=none",
                "--bloom-guard.defaults.audit.one-in=0",
                "--bloom-guard.defaults.error-rate=1e-9",
                "--bloom-guard.guards.names.query=select name from users",
                "--bloom-guard.guards.phones.query=select phone from users",
                "--bloom-guard.guards.ids.query=select id from users",
                "--bloom-guard.guards.ids.sharing=database");
        users = context.getBean(Users.class);
    }

    @AfterAll
    static void stop() {
        if (context != null) {
            context.close();
        }
    }

    @Test
    void aColumnThatIgnoresCaseIsGuardedAcrossTheShardsOfThePrimary() {
        assertThat(users.byName("ZOE")).contains(2L);
        assertThat(users.byName("ann ")).contains(1L);
        assertThat(users.byName("Nobody")).isEmpty();
        assertThat(status("names").rejected()).isOne();
        assertThat(context.getBean(BloomGuards.class).get("names").mightExist("newer"))
                .isTrue();
    }

    @Test
    void thePrimaryConfirmsWhatAConsoleHasWritten() {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> users.byId(77).isEmpty() && status("ids").confirmed() > 0);
        primary.update("insert into users_1 values (77, 'Console', '777')");
        assertThat(context.getBean(BloomGuards.class).get("ids").mightExist(77L))
                .isTrue();
        assertThat(users.byId(2)).contains(2L);
    }

    @Test
    void aMaskedColumnIsRefused() {
        assertThat(users.byPhone("111")).contains(1L);
        assertThat(status("phones").reason()).contains("masks or encrypts");
    }

    private static GuardStatus status(String guard) {
        return context.getBean(BloomGuards.class).get(guard).status();
    }

    private static Database newDatabase() {
        Database database = MariaDb.forMySqlDriver(MariaDb.shared().newDatabase());
        List.of(
                        "create table users_0 (id bigint primary key, name varchar(20), phone varchar(40))",
                        "create table users_1 like users_0",
                        "insert into users_0 values (2, 'Zoë', '222')",
                        "insert into users_1 values (1, 'Ann', '111')")
                .forEach(console(database)::execute);
        return database;
    }

    static JdbcTemplate console(Database database) {
        return new JdbcTemplate(new DriverManagerDataSource(database.url(), database.user(), database.password()));
    }

    static String describe(String name, Database database) {
        return """
                  %s:
                    dataSourceClassName: com.zaxxer.hikari.HikariDataSource
                    jdbcUrl: %s
                    username: %s
                    password: %s
                """.formatted(name, database.url(), database.user(), database.password());
    }
}
