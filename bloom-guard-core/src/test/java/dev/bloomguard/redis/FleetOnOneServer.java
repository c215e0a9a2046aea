package dev.bloomguard.redis;

import dev.bloomguard.testservers.RedisServer;
import org.junit.jupiter.api.AfterEach;
import org.redisson.config.Config;

/** Gives each test a Redis of its own, and an empty fleet for the guard "users". */
abstract class FleetOnOneServer {

    static final String KEY = "bloom-guard:sharing:users";

    final RedisServer redis = RedisServer.start();
    final Fleet fleet = new Fleet("users");

    @AfterEach
    void stop() {
        try (redis) {
            fleet.close();
        }
    }

    Config config() {
        return Fleet.single(redis.address());
    }
}
