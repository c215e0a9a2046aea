package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bloomguard.redis.internal.Script;
import dev.bloomguard.redis.internal.ScriptCall;
import dev.bloomguard.testservers.RedisServer;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.redisson.api.RScript;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisException;
import org.redisson.client.codec.StringCodec;
import org.springframework.dao.DataAccessException;

/** Runs against Kvrocks, or with {@code -Dbloomguard.redisbloom=redis://host:port} against that server. */
class ModuleFilterTest extends SharedFilterContract {

    @Override
    String startServer() {
        String given = System.getProperty("bloomguard.redisbloom");
        if (given != null) {
            return given;
        }
        server = RedisServer.start(RedisServer.Flavor.KVROCKS);
        return server.address();
    }

    @Override
    SharedBloomFilter open(RedissonClient client, long capacity, double errorRate) {
        return RedisBloomFilters.redisBloom(client, name, capacity, errorRate);
    }

    @Override
    protected SharedBloomFilter create(long capacity, double errorRate) {
        return filters.redisBloom(name, capacity, errorRate);
    }

    SharedBloomFilter openByName() {
        return filters.redisBloom(name);
    }

    @AfterEach
    void leaveNothingBehind() {
        if (!name.isBlank()) {
            redisson.getKeys().delete(name);
        }
    }

    @Test
    void opensByNameAlone() {
        create(5_000, 0.001).add("a");

        assertThat(openByName().mightContain("a")).isTrue();
        assertThat(openByName().info().capacity()).isEqualTo(5_000);
    }

    /** Stands in for valkey-bloom, whose BF.INFO has the error rate, as text, where the others have the expansion. */
    @Test
    void theFieldsOfTheInfoAreReadByName() {
        SharedBloomFilters valkey = withInfo("""
                {f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], {ok = 'Error rate'}, '0.001', f[9], f[10],
                 {ok = 'Tightening ratio'}, '0.5', {ok = 'Max scaled capacity'}, 26214300}""");
        valkey.redisBloom(name, 100, 0.001).addAll(texts("k", 1_000));

        SharedBloomFilter again = valkey.redisBloom(name, 100, 0.001);

        assertThat(again.mightContainAll(texts("k", 1_000))).containsOnly(true);
        assertThat(again.info().capacity()).isEqualTo(1_500);
        assertThat(valkey.redisBloom(name).info().currentErrorRate()).isBetween(1e-4, 0.001);
    }

    /** Stands in for Dragonfly, which sends the names as plain strings, and holds 1,485 keys when asked for 1,000. */
    @Test
    void aCapacityThatTheServerHasRoundedUpOpens() {
        SharedBloomFilters dragonfly = withInfo("""
                {'Capacity', f[2] * 1.485, 'Size', f[4], 'Number of filters', f[6], 'Number of items inserted', f[8],
                 'Expansion rate', f[10]}""");
        dragonfly.redisBloom(name, 1_000, 0.01).add("a");

        assertThat(dragonfly.redisBloom(name, 1_000, 0.01).mightContain("a")).isTrue();
        assertThatIllegalArgumentException().isThrownBy(() -> dragonfly.redisBloom(name, 500, 0.01));
        assertThatIllegalArgumentException().isThrownBy(() -> dragonfly.redisBloom(name, 2_000, 0.01));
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

        assertThatThrownBy(() -> filter.addAll(texts("secret", 50)))
                .isInstanceOf(client() == Client.REDISSON ? RedisException.class : DataAccessException.class)
                .hasStackTraceContaining("full")
                .hasMessageNotContaining("secret");
        assertThatThrownBy(() -> join(filter.addAllAsync(texts("secret", 50))))
                .cause()
                .isInstanceOf(client() == Client.REDISSON ? RedisException.class : DataAccessException.class)
                .hasMessageNotContaining("secret");
        assertThat(filter.info().estimatedKeys()).isEqualTo(10);
    }

    @Test
    void aKeyOfAnotherTypeIsLeftAlone() {
        SharedBloomFilter filter = create(100, 0.01);
        redisson.getKeys().delete(name);
        redisson.getBucket(name, StringCodec.INSTANCE).set("text");

        assertThatExceptionOfType(FilterLostException.class).isThrownBy(filter::delete);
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

    /** Filters whose scripts get this table in place of the server's reply to BF.INFO, which it may use as {@code f}. */
    private SharedBloomFilters withInfo(String table) {
        String info = "redis.pcall('BF.INFO', KEYS[1])";
        String reshaped = "(function(f) return f.err and f or " + table + " end)(" + info + ")";
        return EditedCalls.filters(connected.scripts(), call -> {
            assertThat(call.script().text()).contains(info);
            return new ScriptCall(
                    new Script(call.script().text().replace(info, reshaped)), call.keys(), call.arguments());
        });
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
