package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.bloomguard.testservers.RedisServer;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.redisson.api.RScript;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisException;
import org.redisson.client.codec.StringCodec;

/** Runs against Kvrocks, or with {@code -Dbloomguard.redisbloom=redis://host:port} against that server. */
class ModuleFilterTest extends SharedFilterContract {

    private RedisServer kvrocks;

    @Override
    String startServer() {
        String given = System.getProperty("bloomguard.redisbloom");
        if (given != null) {
            return given;
        }
        kvrocks = RedisServer.start(RedisServer.Flavor.KVROCKS);
        return kvrocks.address();
    }

    @Override
    void stopServer() {
        if (kvrocks != null) {
            kvrocks.close();
        }
    }

    @Override
    SharedBloomFilter open(RedissonClient client, long capacity, double errorRate) {
        return RedisBloomFilters.redisBloom(client, name, capacity, errorRate);
    }

    @Override
    SharedBloomFilter openByName() {
        return RedisBloomFilters.redisBloom(redisson, name);
    }

    @AfterEach
    void leaveNothingBehind() {
        if (!name.isBlank()) {
            redisson.getKeys().delete(name);
        }
    }

    @Test
    void otherClientsShareTheFilterThroughPlainText() {
        SharedBloomFilter filter = create(1_000, 1e-6);
        UUID uuid = UUID.randomUUID();

        filter.addAll(List.of("Zoë 名前", 42, uuid));
        command("BF.ADD", "7");

        assertThat(command("BF.MEXISTS", "Zoë 名前", "42", uuid.toString(), "43"))
                .containsExactly(List.of(1L, 1L, 1L, 0L));
        assertThat(filter.mightContain(7)).isTrue();
    }

    @Test
    void byNameAloneItReservesTheDefaultsAndGrows() {
        SharedBloomFilter filter = openByName();
        assertThat(filter.info().capacity()).isEqualTo(100);

        filter.addAll(texts("k", 2_000));

        assertThat(filter.info().capacity()).isEqualTo(3_100);
        assertThat(create(100, 0.01).mightContainAll(texts("k", 2_000))).containsOnly(true);
    }

    @Test
    void aFilterThatAnotherClientsAddStartsAfreshIsNoticed() {
        SharedBloomFilter filter = create(1_000, 0.001);
        filter.addAll(texts("k", 10));

        redisson.getKeys().delete(name);
        command("BF.ADD", "other");

        assertLost(filter);
    }

    @Test
    void aFullFilterThatMayNotGrowThrows() {
        command("BF.RESERVE", "0.001", "10", "NONSCALING");
        SharedBloomFilter filter = create(10, 0.001);

        assertThatExceptionOfType(RedisException.class)
                .isThrownBy(() -> filter.addAll(texts("secret", 50)))
                .withMessageContaining("full")
                .withMessageNotContaining("secret");
        assertThat(filter.info().estimatedKeys()).isEqualTo(10);
    }

    @Test
    void aKeyOfAnotherTypeIsLeftAlone() {
        SharedBloomFilter filter = create(100, 0.01);
        filter.delete();
        redisson.getBucket(name, StringCodec.INSTANCE).set("text");

        assertLost(filter);
        assertThatIllegalStateException().isThrownBy(this::openByName).withMessageContaining("not a Bloom filter");
        assertThat(redisson.getBucket(name, StringCodec.INSTANCE).get()).isEqualTo("text");
    }

    @Test
    void aCompositeKeyIsRefusedBeforeItsBatchIsAdded() {
        SharedBloomFilter filter = create(100, 0.01);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> filter.addAll(List.of("a", List.of("b", "c"))))
                .withMessageContainingAll("index 1", "composite");
        assertThat(filter.mightContain("a")).isFalse();
    }

    /** Sends a command on the filter's key, as another client would, and returns a list of its reply. */
    private List<Object> command(Object... words) {
        return redisson.getScript(StringCodec.INSTANCE)
                .eval(
                        RScript.Mode.READ_WRITE,
                        "return {redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))}",
                        RScript.ReturnType.LIST,
                        List.of(name),
                        words);
    }
}
