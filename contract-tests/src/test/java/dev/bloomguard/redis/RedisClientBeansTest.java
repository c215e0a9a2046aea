package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import dev.bloomguard.spring.internal.redis.RedisClientBeans;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/** Which of the application's clients the starter shares through. */
class RedisClientBeansTest {

    /** The long lease lets a slow machine reject, and widens the time in which a stale answer could do harm. */
    static Sharing sharingThrough(Object... clients) {
        var settings = new Binder(new MapConfigurationPropertySource(Map.of("redis.lease", "50ms")))
                .bindOrCreate("redis", BloomGuardProperties.Redis.class);
        return RedisClientBeans.sharing(contextWith(clients), settings);
    }

    @Test
    void redissonComesFirstAndIsTheOnlyOneThatAutoNotices() {
        try (RedisServer first = RedisServer.start();
                RedisServer second = RedisServer.start();
                Connected redisson = Client.REDISSON.to(Deployment.of(first));
                Connected lettuce = Client.LETTUCE.to(Deployment.of(second));
                BloomGuard guard = BloomGuard.builder("users")
                        .keys(keys -> {})
                        .sharing(sharingThrough(lettuce.bean(), redisson.bean()))
                        .build()) {
            guard.add(1);

            Awaitility.await()
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> !first.cli("DBSIZE").equals("0"));
            assertThat(second.cli("DBSIZE")).isEqualTo("0");
            assertThat(RedisClientBeans.hasRedisson(contextWith(redisson.bean())))
                    .isTrue();
            assertThat(RedisClientBeans.hasRedisson(contextWith(lettuce.bean())))
                    .isFalse();
        }
    }

    @Test
    void noClientOrSeveralIsAnErrorWithTheWayOut() {
        assertThatIllegalStateException()
                .isThrownBy(RedisClientBeansTest::sharingThrough)
                .withMessageContainingAll("RedissonClient", "spring-boot-starter-data-redis");
        try (RedisServer server = RedisServer.start();
                Connected one = Client.JEDIS.to(Deployment.of(server));
                Connected other = Client.JEDIS.to(Deployment.of(server))) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> sharingThrough(one.bean(), other.bean()))
                    .withMessageContainingAll("several RedisConnectionFactory beans", "@Primary");
        }
    }

    private static DefaultListableBeanFactory contextWith(Object... clients) {
        var beans = new DefaultListableBeanFactory();
        for (int i = 0; i < clients.length; i++) {
            beans.registerSingleton("client" + i, clients[i]);
        }
        return beans;
    }
}
