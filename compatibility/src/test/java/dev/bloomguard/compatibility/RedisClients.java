package dev.bloomguard.compatibility;

import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Makes Redis clients with few threads and connections, which start quickly. */
final class RedisClients {

    private RedisClients() {}

    static RedissonClient connect(String address) {
        Config config = new Config().setThreads(2).setNettyThreads(2);
        config.useSingleServer().setAddress(address).setConnectionMinimumIdleSize(2);
        return Redisson.create(config);
    }
}
