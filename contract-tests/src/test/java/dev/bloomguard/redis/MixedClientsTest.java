package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.testservers.RedisCluster;
import dev.bloomguard.testservers.RedisSentinel;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Instances on different clients share one guard and one filter, on each kind of deployment. */
class MixedClientsTest {

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    @Test
    void onOneServerThatFreezes() {
        try (RedisServer server = RedisServer.start();
                Instances instances = new Instances(Deployment.of(server))) {
            instances.assertTheyShareAGuard();
            instances.assertTheyShareFilters("urls");

            server.freeze();
            try {
                instances.writeOnEach(1);
            } finally {
                server.thaw();
            }

            instances.assertTheyShareAGuard();
        }
    }

    @Test
    void underSentinelThroughAFailover() {
        try (RedisSentinel sentinel = RedisSentinel.start();
                Instances instances = new Instances(Deployment.of(sentinel))) {
            // Redisson sends a replica a script of its own as it connects.
            sentinel.replica().cli("CONFIG", "RESETSTAT");
            instances.assertTheyShareAGuard();
            instances.assertTheyShareFilters("before");
            RedisServer oldPrimary = sentinel.primary();
            assertThat(sentinel.replica().cli("INFO", "commandstats").lines())
                    .as("the replica's commands")
                    .filteredOn(line -> line.startsWith("cmdstat_eval"))
                    .isEmpty();

            sentinel.failover();
            oldPrimary.kill();
            instances.writeOnEach(1);

            instances.assertTheyShareAGuard();
            instances.assertTheyShareFilters("after");
        }
    }

    @Test
    void onACluster() {
        try (RedisCluster cluster = RedisCluster.start(3);
                Instances instances = new Instances(Deployment.of(cluster))) {
            instances.assertTheyShareAGuard();
            instances.assertTheyShareFilters("a{b}c");
        }
    }

    /** An instance on each client, and at least two, with one table of positive keys. */
    private static final class Instances implements AutoCloseable {

        private final Set<Long> table = ConcurrentHashMap.newKeySet();
        private final List<Connected> clients = new ArrayList<>();
        private final List<BloomGuard> guards = new ArrayList<>();

        Instances(Deployment deployment) {
            while (clients.size() < 2) {
                Client.underTest().forEach(client -> clients.add(client.to(deployment)));
            }
            for (Connected client : clients) {
                guards.add(BloomGuard.builder("users")
                        .keys(table::forEach)
                        .errorRate(1e-6)
                        .sharing(RedisClientBeansTest.sharingThrough(client.bean()))
                        .build());
            }
            guards.forEach(guard -> {
                var unused = guard.rebuild();
            });
        }

        void assertTheyShareAGuard() {
            awaitRejections();
            writeOnEach(5);
            awaitRejections();
            guards.forEach(guard -> assertThat(table).allMatch(guard::mightExist));
        }

        /** An absent key is looked up before each write, so that every instance is rejecting on a running lease. */
        void writeOnEach(int rows) {
            for (BloomGuard writer : guards) {
                for (int i = 0; i < rows; i++) {
                    long key = table.size() + 1L;
                    guards.forEach(guard -> guard.mightExist(-key));
                    writer.add(key);
                    table.add(key);
                    assertThat(guards).allMatch(guard -> guard.mightExist(key));
                }
            }
        }

        void assertTheyShareFilters(String name) {
            long[] keys = LongStream.range(0, 300).toArray();
            for (Connected writer : clients) {
                BitmapBloomFilter bitmap = writer.filters().bitmap(name, 100_000, 1e-6);
                SharedBloomFilter recent = recent(writer, name);
                bitmap.load(List.of("loaded"));
                assertThat(bitmap.addAll(keys)).containsOnly(true);
                assertThat(recent.addAll(keys)).containsOnly(true);

                for (Connected reader : clients) {
                    assertThat(reader.filters().bitmap(name).mightContainAll(keys))
                            .containsOnly(true);
                    assertThat(reader.filters().bitmap(name).mightContainAll(List.of("loaded", "absent")))
                            .containsExactly(true, false);
                    assertThat(recent(reader, name).mightContainAll(List.of(299, 300)))
                            .containsExactly(true, false);
                }
                bitmap.delete();
                recent.delete();
            }
        }

        @Override
        public void close() {
            guards.forEach(BloomGuard::close);
            clients.forEach(Connected::close);
        }

        private void awaitRejections() {
            await().atMost(PATIENCE).until(() -> guards.stream().noneMatch(guard -> guard.mightExist(-1L)));
        }

        private static SharedBloomFilter recent(Connected client, String name) {
            return client.filters().expiring(name + " lately", 10_000, 1e-6, Duration.ofHours(1));
        }
    }
}
