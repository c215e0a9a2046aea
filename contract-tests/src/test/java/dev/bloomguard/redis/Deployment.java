package dev.bloomguard.redis;

import dev.bloomguard.testservers.RedisCluster;
import dev.bloomguard.testservers.RedisSentinel;
import dev.bloomguard.testservers.RedisServer;
import java.util.List;

/** Where a client finds Redis: at these {@code redis://} addresses. Clients read from replicas wherever they can. */
record Deployment(Kind kind, List<String> addresses, String masterName) {

    enum Kind {
        SINGLE,
        SENTINEL,
        CLUSTER
    }

    static Deployment at(String address) {
        return new Deployment(Kind.SINGLE, List.of(address), "");
    }

    static Deployment of(RedisServer server) {
        return at(server.address());
    }

    static Deployment of(RedisSentinel sentinel) {
        return new Deployment(Kind.SENTINEL, sentinel.sentinelAddresses(), sentinel.masterName());
    }

    static Deployment of(RedisCluster cluster) {
        return new Deployment(Kind.CLUSTER, cluster.addresses(), "");
    }
}
