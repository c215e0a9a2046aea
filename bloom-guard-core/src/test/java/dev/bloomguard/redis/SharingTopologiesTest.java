package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.testservers.RedisCluster;
import dev.bloomguard.testservers.RedisSentinel;
import dev.bloomguard.testservers.RedisServer;
import dev.bloomguard.testservers.RedisServer.Flavor;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.config.Config;
import org.redisson.config.ReadMode;

class SharingTopologiesTest {

    @ParameterizedTest
    @EnumSource(names = {"REDIS_8", "VALKEY"})
    void guardsShareOn(Flavor flavor) {
        try (RedisServer redis = RedisServer.start(flavor);
                Fleet fleet = new Fleet("items")) {
            fleet.start(Fleet.single(redis.address()));
            fleet.start(Fleet.single(redis.address()));
            fleet.awaitProtection();
            fleet.startTraffic();

            fleet.assertHealed();
        }
    }

    @Test
    void noRowIsRejectedThroughASentinelFailover() {
        try (RedisSentinel group = RedisSentinel.start();
                Fleet fleet = new Fleet("items")) {
            for (int i = 0; i < 3; i++) {
                Config config = new Config();
                config.useSentinelServers()
                        .setMasterName(group.masterName())
                        // The instances hear of the new primary at different times.
                        .setScanInterval(200 + 1200 * i)
                        .setSentinelAddresses(group.sentinelAddresses());
                fleet.start(config);
            }
            fleet.awaitProtection();
            fleet.startTraffic();

            fleet.awaitRebuildAfter(group::failover);
            fleet.awaitWrites();
            fleet.assertHealed();
        }
    }

    @Test
    void aLaggingReplicaIsNeverAskedEvenIfTheClientReadsFromReplicas() {
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = primary.startReplica();
                Fleet fleet = new Fleet("items")) {
            for (int i = 0; i < 2; i++) {
                Config config = new Config();
                config.useMasterSlaveServers()
                        .setMasterAddress(primary.address())
                        .addSlaveAddress(replica.address())
                        .setReadMode(ReadMode.SLAVE);
                fleet.start(config);
            }
            fleet.awaitProtection();
            replica.cli("CLIENT", "PAUSE", "600000", "WRITE");
            fleet.startTraffic();

            fleet.assertHealed();
            assertThat(replica.cli("HEXISTS", "bloom-guard:sharing:items", "0")).isEqualTo("0");
            assertThat(primary.cli("HGET", "bloom-guard:sharing:items", "log")).doesNotStartWith("0 0 ");
        }
    }

    @Test
    void aClientPointedAtAReplicaIsToldSo() {
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = primary.startReplica();
                Fleet fleet = new Fleet("items")) {
            fleet.start(Fleet.single(replica.address()));

            fleet.awaitReason("not a primary");
        }
    }

    @Test
    void guardsWithAwkwardNamesSpreadOverAClusterAndDoNotCollide() {
        try (RedisCluster cluster = RedisCluster.start(3);
                Fleet clients = new Fleet("unused")) {
            Config config = new Config();
            config.useClusterServers().setNodeAddresses(cluster.addresses());
            RedisSharing sharing = clients.sharing(config);
            List<Fleet> fleets = Stream.of("a{b}c", "x{b}y", "{}", "}{", "x:y", "x%3Ay", "名前", "a b")
                    .map(Fleet::new)
                    .toList();
            try {
                for (Fleet fleet : fleets) {
                    fleet.start(sharing, builder -> builder);
                    fleet.start(sharing, builder -> builder);
                }
                for (Fleet fleet : fleets) {
                    fleet.awaitProtection();
                    fleet.write(fleet.guards.get(0));
                    fleet.assertHealed();
                }

                assertThat(cluster.nodes()).noneMatch(node -> node.cli("DBSIZE").equals("0"));
                assertThat(cluster.nodes().stream()
                                .flatMap(node -> node.cli("KEYS", "*").lines()))
                        .hasSize(fleets.size())
                        .contains("bloom-guard:sharing:a%7Bb%7Dc", "bloom-guard:sharing:%E5%90%8D%E5%89%8D");
            } finally {
                fleets.forEach(Fleet::close);
            }
        }
    }
}
