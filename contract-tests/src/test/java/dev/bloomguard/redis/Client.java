package dev.bloomguard.redis;

import java.util.Arrays;
import java.util.List;

/** The Redis clients that have an adapter. */
enum Client {
    REDISSON,
    LETTUCE,
    JEDIS;

    /** A run on other versions of the libraries names its clients, and has no others on its classpath. */
    static List<Client> underTest() {
        return Arrays.stream(System.getProperty("bloomguard.clients", "REDISSON,LETTUCE,JEDIS")
                        .split(","))
                .map(Client::valueOf)
                .toList();
    }

    Connected to(Deployment deployment) {
        return this == REDISSON ? RedissonClients.connect(deployment) : SpringDataClients.connect(this, deployment);
    }
}
