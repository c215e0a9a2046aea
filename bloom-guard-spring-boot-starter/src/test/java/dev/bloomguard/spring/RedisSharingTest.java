package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.sharing.WriteRefusedException;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

class RedisSharingTest {

    private final String database = "jdbc:h2:mem:" + UUID.randomUUID();

    static class Client {

        @Bean(destroyMethod = "shutdown")
        RedissonClient redisson(Environment environment) {
            Config config = new Config();
            config.setNettyThreads(2)
                    .useSingleServer()
                    .setAddress(environment.getProperty("redis.address"))
                    .setConnectionMinimumIdleSize(1);
            return Redisson.create(config);
        }
    }

    static class Users {

        private final JdbcTemplate jdbc;

        Users(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @BloomGuarded("users")
        public boolean passes(long id) {
            return true;
        }

        @BloomAdd("users")
        @Transactional
        public void insert(long id) {
            jdbc.update("insert into users values (?, 'new')", id);
        }
    }

    private TestApp instance(RedisServer redis) {
        return TestApp.of(Client.class, Users.class)
                .database()
                .set("spring.datasource.url=" + database, "redis.address=" + redis.address())
                .set("bloom-guard.redis.key-prefix=shop", "bloom-guard.redis.when-cut-off=refuse-writes");
    }

    @Test
    void instancesWithAClientShareTheirKeysAndMayRefuseWrites() {
        try (RedisServer redis = RedisServer.start();
                var first = instance(redis).start();
                var second = instance(redis).set("spring.sql.init.mode=never").start()) {
            Users writer = first.getBean(Users.class);
            Users reader = second.getBean(Users.class);
            await().atMost(Duration.ofMinutes(1)).until(() -> !reader.passes(7));

            writer.insert(7);
            assertThat(reader.passes(7)).isTrue();
            await().atMost(Duration.ofMinutes(1)).until(() -> !reader.passes(8));
            assertThat(redis.cli("keys", "*")).startsWith("shop:");

            redis.freeze();
            try {
                assertThatThrownBy(() -> writer.insert(8)).isInstanceOf(WriteRefusedException.class);
            } finally {
                redis.thaw();
            }
            assertThat(first.getBean(JdbcTemplate.class).queryForList("select id from users", Long.class))
                    .containsExactly(1L, 2L, 3L, 7L);
        }
    }

    @Test
    void aDeployThatAddsAGuardLosesNoRowOfTheOlderInstance() {
        try (RedisServer redis = RedisServer.start();
                var older = instance(redis).set("spring.application.name=shop").start();
                var newer = instance(redis)
                        .set("spring.application.name=shop", "spring.sql.init.mode=never")
                        .set("bloom-guard.guards.names.query=select name from users")
                        .start()) {
            BloomGuard names = newer.getBean(BloomGuards.class).get("names");
            older.getBean(JdbcTemplate.class).update("insert into users values (7, 'during')");
            assertThat(names.mightExist("during")).isTrue();
            assertThat(names.status().rejecting()).isFalse();

            older.getBean(JdbcTemplate.class).update("insert into users values (8, 'last')");
            older.close();

            await().atMost(Duration.ofMinutes(1)).until(() -> names.status().rejecting());
            assertThat(names.mightExist("last")).isTrue();
            assertThat(names.mightExist("nobody")).isFalse();
        }
    }

    @Test
    void settingOutOfRangeFailsTheStartUp() {
        try (RedisServer redis = RedisServer.start()) {
            assertThatThrownBy(instance(redis).set("bloom-guard.redis.lease=1h")::start)
                    .hasMessageStartingWith("bloom-guard.redis: The lease must be");
        }
    }
}
