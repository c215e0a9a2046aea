package dev.bloomguard.redis;

import static dev.bloomguard.redis.Fleet.eventually;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.internal.engine.GuardBuilder;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.testservers.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Three instances of a guard of a million keys, on a real Redis. */
class HandOverTest {

    private static final int KEYS = 1_000_000;

    private final RedisServer redis = RedisServer.start();
    private final List<BloomGuard> guards = new ArrayList<>();
    private final AtomicInteger scans = new AtomicInteger();
    private RedissonClient client;

    @AfterEach
    void stop() {
        guards.forEach(BloomGuard::close);
        client.shutdown(0, 1, SECONDS);
        redis.close();
    }

    @Test
    void oneScanServesAllAtTheStartAndAfterAFlush() {
        startThree(Fleet.single(redis.address()));
        assertThat(scans).hasValue(1);
        assertThat(redis.cli("keys", "*:filter:*")).isBlank();

        redis.cli("flushall");
        eventually().until(() -> scans.get() > 1 && allReject());
        assertThat(scans).hasValue(2);
        assertNoKeyIsLost();
    }

    @Test
    void redisWithoutRoomForTheFilterEvictsNothingAndEachScansInTurn() {
        redis.cli("set", "cached", "value");
        redis.cli("config", "set", "maxmemory-policy", "allkeys-lru");
        redis.cli("config", "set", "maxmemory", "4mb");

        startThree(Fleet.single(redis.address()));

        assertThat(scans).hasValue(3);
        assertThat(redis.cli("info", "stats")).contains("evicted_keys:0");
    }

    @Test
    void userWhoMayNotSetAnExpiryScansAloneAndLeavesNothingBehind() {
        redis.cli("acl", "setuser", "default", "-pexpire");

        startThree(Fleet.single(redis.address()));

        assertThat(scans).hasValue(3);
        assertThat(redis.cli("keys", "*:filter:*") + redis.cli("keys", "*:scans:*"))
                .isBlank();
    }

    private void startThree(Config config) {
        client = Fleet.connect(config);
        Stream.generate(this::start).limit(3).toList().stream()
                .map(BloomGuard::rebuild)
                .toList()
                .forEach(CompletableFuture::join);
        eventually().until(this::allReject);
        assertNoKeyIsLost();
    }

    private boolean allReject() {
        return guards.stream().allMatch(guard -> guard.status().rejecting());
    }

    private void assertNoKeyIsLost() {
        assertThat(guards).allMatch(guard -> LongStream.range(0, KEYS).allMatch(guard::mightExist));
    }

    private BloomGuard start() {
        KeySource table = new KeySource() {
            @Override
            public void forEach(Consumer<Object> sink) {
                scans.incrementAndGet();
                LongStream.range(0, KEYS).forEach(sink::accept);
            }

            @Override
            public OptionalLong count() {

                return OptionalLong.of(KEYS);
            }
        };
        guards.add(new GuardBuilder("large")
                .keys(table)
                .schedulers(new GuardRuntime()::newScheduler)
                .sharing(RedisSharing.of(client))
                .build());
        return guards.get(guards.size() - 1);
    }
}
