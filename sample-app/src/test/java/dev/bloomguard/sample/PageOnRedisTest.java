package dev.bloomguard.sample;

import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;

/** The page under the postgres and redis profiles. */
class PageOnRedisTest extends PromisedPageContract {
    @AutoClose
    private static RedisServer redis;

    @Override
    String sharing() {
        return "redis";
    }

    @BeforeAll
    void startOnPostgresAndRedis() {
        redis = RedisServer.start();
        start(
                Postgres.shared().newDatabase(),
                "spring.profiles.active=postgres,redis",
                "sample.redis=" + redis.address(),
                // On a busy machine the default lease would put the guard in doubt at random moments.
                "bloom-guard.redis.lease=200ms");
    }
}
