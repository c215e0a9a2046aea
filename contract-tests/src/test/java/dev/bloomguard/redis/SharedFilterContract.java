package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.bloomguard.filter.BloomFilterContract;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.KeysScanOptions;
import org.redisson.client.codec.LongCodec;
import org.redisson.codec.SerializationCodec;

/** What every kind of filter in Redis does. Each test touches only keys with a name of its own in them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SharedFilterContract extends BloomFilterContract {

    private final RedissonClients clients = new RedissonClients();

    /** Looks at Redis from the side, whichever client is under test. */
    RedissonClient redisson;

    Connected connected;
    SharedBloomFilters filters;
    String name;

    /** Null if the tests run against a server that they have not started. */
    RedisServer server;

    private String address;

    /** Starts the server and returns its address. */
    String startServer() {
        server = RedisServer.start();
        return server.address();
    }

    abstract SharedBloomFilter open(RedissonClient client, long capacity, double errorRate);

    @Override
    protected abstract SharedBloomFilter create(long capacity, double errorRate);

    /** The client that {@link #filters} goes through. */
    Client client() {
        return Client.REDISSON;
    }

    @Override
    protected int largeCapacity() {
        return client() == Client.REDISSON ? super.largeCapacity() : 50_000;
    }

    BitmapStore store() {
        return new BitmapStore(connected.scripts(), name);
    }

    @BeforeAll
    void connect() {
        address = startServer();
        redisson = clients.to(address, config -> {});
        connected = client().to(Deployment.at(address));
        filters = connected.filters();
    }

    @BeforeEach
    void chooseAName() {
        name = "test-" + UUID.randomUUID();
    }

    @AfterAll
    void disconnect() {
        connected.close();
        clients.close();
        if (server != null) {
            server.close();
        }
    }

    List<String> redisKeys() {
        return redisson.getKeys()
                .getKeysStream(KeysScanOptions.defaults().chunkSize(1_000))
                .filter(key -> key.contains(name))
                .toList();
    }

    @Test
    void clientsWithDifferentCodecsGiveTheSameAnswers() {
        SharedBloomFilter one =
                open(clients.to(address, config -> config.setCodec(new SerializationCodec())), 500, 0.1);
        SharedBloomFilter other = open(clients.to(address, config -> config.setCodec(LongCodec.INSTANCE)), 500, 0.1);

        one.addAll(texts("k", 500));
        other.add(42L);

        assertThat(other.mightContainAll(texts("k", 500))).containsOnly(true);
        assertThat(one.mightContain(42)).isTrue();
        assertThat(other.mightContainAll(texts("absent", 1_000)))
                .isEqualTo(one.mightContainAll(texts("absent", 1_000)));
    }

    @Test
    void anotherCapacityIsAnErrorThatShowsBoth() {
        create(5_000, 0.001).add("a");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> create(6_000, 0.001))
                .withMessageContainingAll(name, "5000", "6000");
        assertThat(create(5_000, 0.001).mightContain("a")).isTrue();
    }

    @Test
    void aDeletedFilterLeavesNothingAndThrows() {
        SharedBloomFilter filter = create(100_000, 0.001);
        filter.addAll(texts("k", 100));

        create(100_000, 0.001).delete();

        assertLost(filter);
        assertThat(redisKeys()).isEmpty();
        filter.delete();
    }

    @Test
    void aFilterMadeInPlaceOfALostOneIsNotTakenForIt() {
        SharedBloomFilter old = create(1_000, 0.001);
        old.add("secret");
        old.delete();

        SharedBloomFilter fresh = create(1_000, 0.001);

        assertLost(old);
        assertThat(fresh.add("secret")).isTrue();
        assertLost(old);
    }

    @Test
    void deletingAFilterThatWasReplacedThrowsAndLeavesTheNewOneWhole() {
        SharedBloomFilter old = create(100_000, 1e-6);
        old.add("secret");
        create(100_000, 1e-6).delete();
        SharedBloomFilter fresh = create(100_000, 1e-6);
        fresh.addAll(texts("k", 100));

        assertThatExceptionOfType(FilterLostException.class)
                .isThrownBy(old::delete)
                .withMessageContaining(name);

        assertThat(create(100_000, 1e-6).mightContainAll(texts("k", 100))).containsOnly(true);
    }

    @Test
    void anUnusedHandleDoesNotDeleteASmallerFilterInItsPlace() {
        SharedBloomFilter old = create(100_000, 1e-6);
        create(100_000, 1e-6).delete();
        create(100, 1e-6).add("a");

        assertThatExceptionOfType(FilterLostException.class).isThrownBy(old::delete);

        assertThat(create(100, 1e-6).mightContain("a")).isTrue();
    }

    @Test
    void anExpiryCoversEveryRedisKeyAndOutlastsAdds() {
        SharedBloomFilter filter = create(100_000, 0.001);

        filter.expire(Duration.ofHours(1));
        filter.addAll(texts("k", 1_000));

        assertThat(redisKeys())
                .isNotEmpty()
                .allSatisfy(key ->
                        assertThat(redisson.getBucket(key).remainTimeToLive()).isBetween(3_000_000L, 3_602_000L));
    }

    @Test
    void anExpiredFilterThrows() {
        SharedBloomFilter filter = create(100_000, 0.001);
        filter.add("secret");

        filter.expire(Duration.ofMillis(1));

        await().atMost(Duration.ofMinutes(1)).until(() -> redisKeys().isEmpty());
        assertLost(filter);
    }

    @Test
    void anExpiryThatWouldDeleteAtOnceIsRefused() {
        SharedBloomFilter filter = create(100, 0.001);

        assertThatIllegalArgumentException().isThrownBy(() -> filter.expire(Duration.ZERO));
        assertThatIllegalArgumentException().isThrownBy(() -> filter.expire(Duration.ofSeconds(Long.MAX_VALUE)));
        assertThat(filter.add("a")).isTrue();
    }

    @Test
    void aBlankNameIsRefused() {
        name = " ";

        assertThatIllegalArgumentException().isThrownBy(() -> create(100, 0.01)).withMessageContaining("blank");
    }

    @Test
    void asynchronousCallsAnswerAsTheBlockingOnesDo() {
        SharedBloomFilter filter = create(30_000, 1e-9);
        filter.add("old");
        List<Object> keys = new ArrayList<>(texts("k", 2_500));
        keys.addAll(List.of("old", keys.get(0), 42, "42"));

        boolean[] areNew = join(filter.addAllAsync(keys));

        assertThat(areNew).hasSize(2_504).endsWith(false, false, true, false);
        assertThat(IntStream.range(0, 2_500)).allMatch(i -> areNew[i]);
        assertThat(filter.mightContainAll(keys)).containsOnly(true);
        assertThat(join(filter.mightContainAllAsync(List.of("absent", 42L, "old", "new"))))
                .containsExactly(false, true, true, false);
        assertThat(join(filter.mightContainAsync("new"))).isFalse();
        assertThat(join(filter.addAsync("new"))).isTrue();
        assertThat(join(filter.addAsync("new"))).isFalse();
        assertThat(join(filter.mightContainAsync("new"))).isTrue();
        assertThat(join(filter.addAllAsync(List.of()))).isEmpty();
        assertThatIllegalArgumentException().isThrownBy(() -> filter.addAllAsync(List.of("unsent", new Object())));
        assertThat(filter.mightContain("unsent")).isFalse();
    }

    /** The client's own time-out is a minute, so a call that waited for the server would fail. */
    @Test
    void asynchronousCallsReturnWhileRedisIsFrozenAndCompleteAfterwards() {
        assumeTrue(server != null);
        SharedBloomFilter filter = create(30_000, 1e-9);
        filter.add("old");
        List<CompletableFuture<Boolean>> answers = new ArrayList<>();
        server.freeze();
        try {
            // These are more calls than a Jedis pool has connections.
            for (int i = 0; i < 10; i++) {
                answers.add(filter.addAsync(i).toCompletableFuture());
                answers.add(filter.mightContainAsync("old").toCompletableFuture());
                answers.add(filter.addAllAsync(texts(i + "k", 20))
                        .thenApply(areNew -> areNew[19])
                        .toCompletableFuture());
                answers.add(filter.mightContainAllAsync(List.of("absent"))
                        .thenApply(found -> !found[0])
                        .toCompletableFuture());
            }
            assertThat(answers).noneMatch(CompletableFuture::isDone);
        } finally {
            server.thaw();
        }
        assertThat(answers).allMatch(CompletableFuture::join);
    }

    static <T> T join(CompletionStage<T> stage) {
        return stage.toCompletableFuture().join();
    }

    void assertLost(SharedBloomFilter filter) {
        for (CompletionStage<?> stage : List.of(
                filter.addAsync("secret"),
                filter.mightContainAsync("secret"),
                filter.addAllAsync(texts("k", 100)),
                filter.mightContainAllAsync(texts("k", 100)))) {
            assertThat(stage.toCompletableFuture())
                    .failsWithin(Duration.ofMinutes(1))
                    .withThrowableOfType(ExecutionException.class)
                    .withCauseInstanceOf(FilterLostException.class);
        }
        List<Runnable> calls = List.of(
                () -> filter.mightContain("secret"),
                () -> filter.add("secret"),
                () -> filter.mightContainAll(texts("k", 100)),
                () -> filter.addAll(texts("k", 100)),
                () -> filter.expire(Duration.ofDays(1)),
                filter::info);
        for (Runnable call : calls) {
            assertThatExceptionOfType(FilterLostException.class)
                    .isThrownBy(call::run)
                    .withMessageContaining(name)
                    .withMessageNotContaining("secret");
        }
    }
}
