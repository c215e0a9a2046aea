package dev.bloomguard.redis;

import static dev.bloomguard.filter.BloomFilterContract.allowed;
import static dev.bloomguard.filter.BloomFilterContract.countTrue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.bloomguard.testservers.RedisCluster;
import dev.bloomguard.testservers.RedisServer;
import dev.bloomguard.testservers.RedisServer.Flavor;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisException;
import org.redisson.config.ReadMode;

/** The filters on servers other than one Redis 7 with room to spare. */
class FilterDeploymentsTest {

    @ParameterizedTest
    @EnumSource(names = {"REDIS_7", "REDIS_8", "VALKEY"})
    void aServerWithoutTheCommandsPointsToBitmapWhichWorksThere(Flavor flavor) {
        try (RedisServer server = RedisServer.start(flavor);
                RedissonClients clients = new RedissonClients()) {
            RedissonClient redisson = clients.to(server);

            assertThatIllegalStateException()
                    .isThrownBy(() -> RedisBloomFilters.redisBloom(redisson, "urls"))
                    .withMessageContaining("RedisBloomFilters.bitmap");

            BitmapBloomFilter filter = RedisBloomFilters.bitmap(redisson, "urls", 100_000, 1e-6);
            filter.expire(Duration.ofDays(1));
            assertThat(filter.addAll(range(0, 1_000))).containsOnly(true);
            server.cli("SCRIPT", "FLUSH");
            filter.load(LongStream.range(1_000, 2_000).boxed());
            assertThat(filter.mightContainAll(range(0, 2_000))).containsOnly(true);
            assertThat(filter.mightContainAll(range(2_000, 1_000))).containsOnly(false);
            assertThat(filter.info().estimatedKeys()).isBetween(1_950L, 2_050L);
            server.cli("FLUSHALL");
            assertThatExceptionOfType(FilterLostException.class).isThrownBy(() -> filter.mightContain(0));
        }
    }

    @Test
    void aKeyJustAddedIsFoundThoughTheClientReadsFromALaggingReplica() {
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = primary.startReplica();
                RedissonClients clients = new RedissonClients()) {
            RedissonClient redisson = clients.with(config -> config.useMasterSlaveServers()
                    .setMasterAddress(primary.address())
                    .addSlaveAddress(replica.address())
                    .setReadMode(ReadMode.SLAVE)
                    .setTimeout(RedissonClients.TIMEOUT_MILLIS));
            BitmapBloomFilter filter = RedisBloomFilters.bitmap(redisson, "urls", 1_000, 0.001);
            // It will lag for ever.
            replica.cli("REPLICAOF", "NO", "ONE");
            redisson.getBucket("control").set("new");

            filter.add("new");

            assertThat(redisson.getBucket("control").get())
                    .as("an ordinary read")
                    .isNull();
            assertThat(filter.mightContain("new")).isTrue();
            assertThat(filter.mightContainAll(List.of("new"))).containsExactly(true);
            assertThat(filter.info().estimatedKeys()).isEqualTo(1);
        }
    }

    @Test
    void anEvictedShardThrows() {
        try (RedisServer server = RedisServer.start("maxmemory-policy allkeys-lru");
                RedissonClients clients = new RedissonClients()) {
            BitmapBloomFilter filter = RedisBloomFilters.bitmap(clients.to(server), "urls", 5_000_000, 1e-4);
            filter.addAll(range(0, 1_000));

            server.cli("CONFIG", "SET", "maxmemory", "8mb");

            assertThatExceptionOfType(FilterLostException.class)
                    .isThrownBy(() -> filter.mightContainAll(range(0, 1_000)));
        }
    }

    @Test
    void aFullRedisRefusesAddsAndLosesNothing() {
        try (RedisServer server = RedisServer.start("maxmemory 8mb", "maxmemory-policy noeviction");
                RedissonClients clients = new RedissonClients()) {
            BitmapBloomFilter filter = RedisBloomFilters.bitmap(clients.to(server), "urls", 20_000_000, 1e-4);
            filter.add(-1);

            assertThatExceptionOfType(RedisException.class)
                    .isThrownBy(() -> filter.addAll(range(0, 1_000)))
                    .withMessageContaining("maxmemory");

            assertThat(filter.mightContain(-1)).isTrue();
            assertThat(filter.info().bytes()).isLessThan(10 << 20);
            server.cli("CONFIG", "SET", "maxmemory", "0");
            filter.addAll(range(0, 1_000));
            assertThat(filter.mightContainAll(range(-1, 1_001))).containsOnly(true);
        }
    }

    @Test
    void onAClusterNamesStayApartAndShardsSpreadOverTheNodes() {
        try (RedisCluster cluster = RedisCluster.start(5);
                RedissonClients clients = new RedissonClients()) {
            RedissonClient redisson = clients.with(config -> config.useClusterServers()
                    .setMasterConnectionMinimumIdleSize(1)
                    .setSlaveConnectionMinimumIdleSize(1)
                    .setTimeout(RedissonClients.TIMEOUT_MILLIS)
                    .setNodeAddresses(cluster.addresses()));

            // "Aa" and "BB" have one hash code.
            List<String> names = List.of("a{b}c", "a{b}d", "{}", "}{", "x:y", "x", "x:1", "名前", "Aa", "BB");
            for (String name : names) {
                BitmapBloomFilter filter = RedisBloomFilters.bitmap(redisson, name, 20_000_000, 0.01);
                filter.add(name);
                filter.load(List.of(name, name + " loaded"));
            }
            for (String name : names) {
                BitmapBloomFilter filter = RedisBloomFilters.bitmap(redisson, name);
                assertThat(names.stream().filter(filter::mightContain)).containsExactly(name);
                assertThat(filter.mightContain(name + " loaded")).isTrue();
                filter.delete();
            }
            assertThat(cluster.nodes()).allMatch(node -> node.cli("DBSIZE").equals("0"));

            BitmapBloomFilter filter = RedisBloomFilters.bitmap(redisson, "a{b}c", 173_070, 0.001);
            filter.addAll(range(0, 173_070));

            assertThat(cluster.nodes()).allMatch(node -> Integer.parseInt(node.cli("DBSIZE")) >= 1);
            assertThat(countTrue(filter.mightContainAll(range(0, 173_070)))).isEqualTo(173_070);
            assertThat(countTrue(filter.mightContainAll(range(173_070, 100_000))))
                    .isLessThan(allowed(100_000, 0.001));
            assertThat(filter.info().bytes()).isLessThan(350 << 10);
        }
    }

    private static long[] range(long from, long count) {
        return LongStream.range(from, from + count).toArray();
    }
}
