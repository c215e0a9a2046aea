package dev.bloomguard.redis;

import dev.bloomguard.testservers.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redisson clients that are patient with a busy machine, and are shut down together. */
final class FilterClients implements AutoCloseable {

    static final int TIMEOUT_MILLIS = 60_000;

    private final List<RedissonClient> clients = new ArrayList<>();

    RedissonClient to(RedisServer server) {
        return to(server.address(), config -> {});
    }

    RedissonClient to(String address, Consumer<Config> settings) {
        return with(settings.andThen(config -> config.useSingleServer()
                .setAddress(address)
                .setConnectionMinimumIdleSize(1)
                .setTimeout(TIMEOUT_MILLIS)));
    }

    RedissonClient with(Consumer<Config> settings) {
        Config config = new Config().setNettyThreads(2).setThreads(1);
        settings.accept(config);
        RedissonClient client = Redisson.create(config);
        clients.add(client);
        return client;
    }

    @Override
    public void close() {
        clients.forEach(RedissonClient::shutdown);
        clients.clear();
    }
}
