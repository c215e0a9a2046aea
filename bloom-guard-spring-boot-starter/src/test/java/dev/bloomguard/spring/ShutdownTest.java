package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;

/** On Spring Data Redis, whose connection factories stop before any bean is destroyed. */
class ShutdownTest {

    static class Users {

        private final JdbcTemplate jdbc;

        Users(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @BloomAdd("users")
        public void insert(long id) {
            jdbc.update("insert into users values (?, 'new')", id);
        }
    }

    /** It is created before the guards, so Spring would destroy it after them. */
    record LastWriter(Users users) implements AutoCloseable {

        @Override
        public void close() {
            users.insert(7);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"lettuce", "jedis"})
    void anInstanceSharesItsLastWriteAndLeaves(String client) {
        try (RedisServer redis = RedisServer.start()) {
            String[] settings = {
                "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID(),
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + redis.port(),
                "spring.data.redis.client-type=" + client,
                "bloom-guard.sharing=redis",
                "bloom-guard.redis.give-up=10m"
            };
            try (var staying = TestApp.of()
                    .database()
                    .with(RedisAutoConfiguration.class)
                    .set(settings)
                    .start()) {
                BloomGuard guard = staying.getBean(BloomGuards.class).get("users");
                TestApp.of(Users.class, LastWriter.class)
                        .database()
                        .with(RedisAutoConfiguration.class)
                        .set(settings)
                        .set("spring.sql.init.mode=never")
                        .start()
                        .close();

                assertThat(redis.cli("HGET", "bloom-guard:sharing:users", "members"))
                        .contains(" left ");
                long rejected = guard.status().rejected();
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> !guard.mightExist(8) && guard.status().rejected() > rejected);
                assertThat(guard.mightExist(7)).isTrue();
            }
        }
    }
}
