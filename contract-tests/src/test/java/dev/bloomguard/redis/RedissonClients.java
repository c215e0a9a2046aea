package dev.bloomguard.redis;

import dev.bloomguard.redis.internal.RedissonScriptClient;
import dev.bloomguard.testservers.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.BaseConfig;
import org.redisson.config.Config;

/** Redisson clients that are patient with a busy machine, and are shut down together. */
final class RedissonClients implements AutoCloseable {

    static final int TIMEOUT_MILLIS = 60_000;

    private final List<RedissonClient> clients = new ArrayList<>();

    static Connected connect(Deployment deployment) {
        return connect(config -> servers(config, deployment).setTimeout(TIMEOUT_MILLIS));
    }

    static Connected connectLazily(RedisServer server) {
        return connect(config -> servers(config.setLazyInitialization(true), Deployment.of(server))
                .setTimeout(TIMEOUT_MILLIS)
                .setConnectTimeout(TIMEOUT_MILLIS));
    }

    private static Connected connect(Consumer<Config> settings) {
        RedissonClients owner = new RedissonClients();
        RedissonClient redisson = owner.with(settings);
        RedissonScriptClient scripts = new RedissonScriptClient(redisson);
        return new Connected(redisson, scripts, SharedBloomFilters.through(scripts), owner::close);
    }

    private static BaseConfig<?> servers(Config config, Deployment deployment) {
        String[] addresses = deployment.addresses().toArray(String[]::new);
        return switch (deployment.kind()) {
            case SINGLE -> config.useSingleServer().setAddress(addresses[0]).setConnectionMinimumIdleSize(1);
            case SENTINEL ->
                config.useSentinelServers()
                        .setMasterName(deployment.masterName())
                        .addSentinelAddress(addresses)
                        .setMasterConnectionMinimumIdleSize(1)
                        .setSlaveConnectionMinimumIdleSize(1);
            case CLUSTER ->
                config.useClusterServers()
                        .addNodeAddress(addresses)
                        .setMasterConnectionMinimumIdleSize(1)
                        .setSlaveConnectionMinimumIdleSize(1);
        };
    }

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
        clients.forEach(client -> client.shutdown(0, 5, TimeUnit.SECONDS));
        clients.clear();
    }
}
