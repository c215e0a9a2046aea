package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.sharing.WriteRefusedException;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Set;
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
                .set("bloom-guard.sharing=redis")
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

    private TestApp withNoSettings(RedisServer redis) {
        return instance(redis).set("bloom-guard.sharing=auto");
    }

    @Test
    void withNoSettingsAConsolesRowsAreFoundAndRedisIsLeftAlone() {
        Set<Thread> earlier = Thread.getAllStackTraces().keySet();
        try (RedisServer redis = RedisServer.start();
                var app = withNoSettings(redis).start()) {
            Users users = app.getBean(Users.class);
            for (long id = 10; id < 30; id++) {
                long absent = id;
                await().pollInSameThread()
                        .pollDelay(Duration.ZERO)
                        .until(() -> !TestApp.guard(app, "users").mightExist(absent));
                app.getBean(JdbcTemplate.class).update("insert into users values (?, 'console')", id);
                assertThat(users.passes(id)).isTrue();
            }

            await().until(() -> Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread ->
                            !earlier.contains(thread) && thread.getName().matches("bloom-guard-(sharing|roster).*")));
            assertThat(redis.cli("info", "commandstats")).contains("cmdstat_hget:calls=1,");
            assertThat(redis.cli("dbsize")).isEqualTo("0");
        }
    }

    @Test
    void aDeployThatStopsSharingLosesNoRowAndItsInstancesThenLeaveTheRoster() {
        try (RedisServer redis = RedisServer.start();
                var older = instance(redis).start()) {
            BloomGuard guard = TestApp.guard(older, "users");
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> !guard.mightExist(99) && guard.status().rejected() > 0);
            TestApp newer = withNoSettings(redis).set("spring.sql.init.mode=never");
            try (var first = newer.start()) {
                first.getBean(Users.class).insert(7);
                assertThat(guard.mightExist(7)).isTrue();
                await().until(() -> !guard.mightExist(99));

                try (var second = newer.start()) {
                    second.getBean(Users.class).insert(8);
                    assertThat(guard.mightExist(8)).isTrue();
                    assertThat(rosterIn(redis)).hasSize(3).allMatch(line -> line.contains(" running "));

                    older.close();
                    await().untilAsserted(() -> assertThat(rosterIn(redis)).allMatch(line -> line.contains(" gone ")));
                }
            }
        }
    }

    private static List<String> rosterIn(RedisServer redis) {
        return redis.cli("hget", "shop:roster:", "instances")
                .lines()
                .filter(line -> !line.isBlank())
                .toList();
    }

    @Test
    void anInstanceThatStartsWhileRedisIsSilentListsItselfLater() {
        try (RedisServer redis = RedisServer.start();
                var older = instance(redis).start()) {
            RedissonClient connected = older.getBean(RedissonClient.class);
            redis.freeze();
            try (var newer = TestApp.of(Users.class)
                    .database()
                    .set("bloom-guard.sharing=auto", "bloom-guard.redis.key-prefix=shop")
                    .bean("client", RedissonClient.class, () -> connected)
                    .start()) {
                await().until(() -> !TestApp.guard(newer, "users").mightExist(99));
                redis.thaw();

                await().untilAsserted(() -> assertThat(rosterIn(redis)).hasSize(2));
            }
        }
    }

    @Test
    void aRedisThatForbidsTheLookLeavesNothingRunning() {
        try (RedisServer redis = RedisServer.start()) {
            redis.cli("acl", "setuser", "default", "resetkeys", "~cache:*");
            Set<Thread> earlier = Thread.getAllStackTraces().keySet();
            try (var app = withNoSettings(redis).start()) {
                await().until(() -> !TestApp.guard(app, "users").mightExist(99));
                await().until(() -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread ->
                                !earlier.contains(thread) && thread.getName().startsWith("bloom-guard-roster")));
                assertThat(redis.cli("info", "errorstats")).contains("errorstat_NOPERM");
            }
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
