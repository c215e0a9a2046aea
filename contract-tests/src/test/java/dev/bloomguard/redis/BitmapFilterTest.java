package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.filter.FilterInfo;
import dev.bloomguard.filter.Race;
import dev.bloomguard.filter.internal.KeyHashes;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;

class BitmapFilterTest extends SharedFilterContract {

    @Override
    BitmapBloomFilter open(RedissonClient client, long capacity, double errorRate) {
        return RedisBloomFilters.bitmap(client, name, capacity, errorRate);
    }

    BitmapBloomFilter openByName() {
        return filters.bitmap(name);
    }

    @Override
    protected BitmapBloomFilter create(long capacity, double errorRate) {
        return filters.bitmap(name, capacity, errorRate);
    }

    @Test
    void opensByNameAlone() {
        create(5_000, 0.001).add("a");

        assertThat(openByName().mightContain("a")).isTrue();
        assertThat(openByName().info().capacity()).isEqualTo(5_000);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10, 40, 127, 129, 5_000})
    void aShardThatWasCutShortThrowsAndIsNotWrittenOver(int length) {
        List<String> keys = texts("k", 100);
        for (int shard = 0; shard <= 1; shard++) {
            BitmapBloomFilter filter = create(30_000, 0.001);
            filter.addAll(keys);
            BitmapBloomFilter unused = openByName();
            String redisKey = new ShardKeys(name).of(shard);

            cut(redisKey, length);

            assertLost(unused, keys);
            assertThatExceptionOfType(FilterLostException.class).isThrownBy(this::openByName);
            assertThat(server.cli("STRLEN", redisKey)).isEqualTo(Integer.toString(length));
            filter.delete();
            assertThat(redisKeys()).isEmpty();
        }
    }

    @Test
    void aShardThatHadKeysAndIsEmptyAgainThrows() {
        BitmapBloomFilter filter = create(100, 0.001);
        filter.add("a");

        cut(new ShardKeys(name).of(0), BitmapLayout.HEADER_BYTES);

        assertLost(filter, List.of("a"));
    }

    @Test
    void aKeyOfAnotherTypeIsLeftAlone() {
        BitmapBloomFilter filter = create(100, 0.001);
        String redisKey = new ShardKeys(name).of(0);
        server.cli("DEL", redisKey);
        server.cli("RPUSH", redisKey, "item");

        assertLost(filter);
        assertThatExceptionOfType(FilterLostException.class).isThrownBy(filter::delete);
        assertThatIllegalStateException().isThrownBy(this::openByName).withMessageContaining("not a bitmap filter");
        assertThat(server.cli("LPOP", redisKey)).isEqualTo("item");
    }

    @Test
    void anotherErrorRateIsAnErrorThatShowsBoth() {
        create(5_000, 0.001);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> create(5_000, 0.02))
                .withMessageContainingAll("0.001", "0.02");
    }

    @Test
    void aNameAloneCreatesNothing() {
        assertThatExceptionOfType(FilterLostException.class)
                .isThrownBy(this::openByName)
                .withMessageContainingAll(name, "no bitmap filter");
        assertThat(redisKeys()).isEmpty();
    }

    @Test
    void theLossOfAnyOneRedisKeyThrowsUntilTheFilterIsDeleted() {
        List<String> keys = texts("k", 100);
        create(30_000, 0.001);
        assertThat(redisKeys()).hasSizeGreaterThan(2);
        for (String redisKey : redisKeys()) {
            BitmapBloomFilter filter = create(30_000, 0.001);
            filter.addAll(keys);

            server.cli("PEXPIRE", redisKey, "1");
            await().until(() -> !redisson.getBucket(redisKey).isExists());

            List<Runnable> calls = List.of(
                    () -> filter.mightContainAll(keys),
                    () -> keys.forEach(
                            key -> assertThat(filter.mightContain(key)).isTrue()),
                    () -> filter.addAll(keys),
                    () -> filter.load(keys),
                    filter::info,
                    this::openByName,
                    () -> create(30_000, 0.001));
            calls.forEach(
                    call -> assertThatExceptionOfType(FilterLostException.class).isThrownBy(call::run));
            assertThat(redisKeys()).doesNotContain(redisKey);
            RedisBloomFilters.deleteBitmap(redisson, name);
            assertThat(redisKeys()).isEmpty();
        }
    }

    @Test
    void processesThatStartTogetherMakeOneFilter() {
        Race.inRounds(
                4,
                10,
                (thread, round) -> filters.bitmap(name + round, 100_000, 0.001).add(thread));

        for (int round = 0; round < 10; round++) {
            assertThat(filters.bitmap(name + round).mightContainAll(List.of(0, 1, 2, 3)))
                    .containsOnly(true);
        }
    }

    @Test
    void aCreationThatBrokeOffIsFinishedByTheNextToOpen() {
        ShardKeys keys = new ShardKeys(name);
        String header = BitmapLayout.of(100_000, 0.001).header();
        server.cli("MSET", keys.of(0), header + "!", keys.of(1), header);

        assertThat(openByName().addAll(texts("k", 200))).containsOnly(true);

        server.cli("DEL", keys.of(1));
        assertThatExceptionOfType(FilterLostException.class).isThrownBy(this::openByName);
    }

    @Test
    void aLaterFormatIsNotRead() {
        server.cli("SET", new ShardKeys(name).of(0), "bloom-guard bitmap 2 something");

        assertThatIllegalStateException().isThrownBy(() -> create(100, 0.01)).withMessageContaining("release");
    }

    @Test
    void aLoadKeepsWhatWasThereAndTheExpiry() {
        BitmapBloomFilter filter = create(200_000, 0.01);
        filter.expire(Duration.ofHours(1));
        filter.addAll(texts("before", 3));

        filter.load(texts("first", 100_000));
        filter.load(texts("second", 100_000).parallelStream());

        for (List<String> keys : List.of(texts("before", 3), texts("first", 20_000), texts("second", 20_000))) {
            assertThat(countTrue(filter.mightContainAll(keys))).isEqualTo(keys.size());
        }
        assertThat(filter.addAll(texts("first", 1_000))).containsOnly(false);
        assertThat(filter.info().estimatedKeys()).isCloseTo(200_000, withinPercentage(1));
        assertThat(countTrue(filter.mightContainAll(texts("absent", 50_000)))).isLessThan(allowed(50_000, 0.01));
        assertThat(redisKeys()).allMatch(key -> redisson.getBucket(key).remainTimeToLive() > 0);
    }

    @Test
    void aLoadWithRoomForOneShardLosesNoKey() {
        BitmapBloomFilter filter = create(30_000, 0.001);
        BitmapStore.Found found = store().open();
        BitmapLoad load =
                new BitmapLoad(new BitmapFilter(found), (found.layout().shards() + 1) * 16_384L);

        LongStream.range(0, 30_000).map(KeyHashes::ofLong).forEach(load::add);
        load.finish();

        assertThat(countTrue(filter.mightContainAll(LongStream.range(0, 30_000).toArray())))
                .isEqualTo(30_000);
    }

    @Test
    void aLoadWithNoRoomForItsListsLosesNoKey() {
        BitmapBloomFilter filter = create(30_000, 0.001);
        BitmapLoad load = new BitmapLoad(new BitmapFilter(store().open()), 1);

        LongStream.range(0, 50).map(KeyHashes::ofLong).forEach(load::add);

        assertThat(filter.mightContainAll(LongStream.range(0, 50).toArray())).containsOnly(true);
    }

    @Test
    void anOverfilledFilterShowsIt() {
        BitmapBloomFilter filter = create(20_000, 0.001);
        filter.load(texts("k", 80_000));

        FilterInfo info = filter.info();

        double measured = countTrue(filter.mightContainAll(texts("absent", 20_000))) / 20_000.0;
        assertThat(info.estimatedKeys()).isCloseTo(80_000, withinPercentage(3));
        assertThat(info.currentErrorRate()).isCloseTo(measured, withinPercentage(10));
    }

    @Test
    void passesTwoToTheThirtyTwoBitsAndTakesMemoryAsItFills() {
        BitmapBloomFilter filter = create(800_000_000, 1e-4);
        assertThat(filter.info().bytes()).isLessThan(1 << 20);
        List<String> keys = texts("k", 60);

        assertThat(filter.addAll(keys)).containsOnly(true);

        assertThat(filter.mightContainAll(keys)).containsOnly(true);
        assertThat(filter.mightContainAll(texts("absent", 60))).containsOnly(false);
        long[] sizes = redisKeys().stream()
                .mapToLong(key -> redisson.getBucket(key).size())
                .sorted()
                .toArray();
        long largest = sizes[sizes.length - 1];
        assertThat(largest).isLessThanOrEqualTo(2 << 20);
        assertThat(8 * largest * sizes.length).isGreaterThan(3L << 32);
        assertThat(filter.info().bytes()).isLessThan(61 << 21);
        filter.delete();
        assertThat(redisKeys()).isEmpty();
    }

    @Test
    void aLargeBatchGoesInSmallCalls() {
        int keys = largeCapacity();
        BitmapBloomFilter filter = create(keys, 0.01);
        filter.load(texts("k", 1_000));
        server.cli("CONFIG", "RESETSTAT");

        filter.addAll(LongStream.range(0, keys).toArray());

        // A script's time follows from its keys, and unlike a time, a count holds on a busy machine.
        String calls = server.cli("INFO", "commandstats").replaceAll("(?s).*cmdstat_evalsha:calls=(\\d+).*", "$1");
        assertThat((double) keys / Long.parseLong(calls)).as("keys in a call").isBetween(100.0, 128.0);
        assertThat(filter.info().estimatedKeys()).isCloseTo(keys + 1_000, withinPercentage(1));
    }

    @Test
    void theKeysAndBytesAreThoseThatUsersHaveInRedis() {
        BitmapLayout layout = new BitmapLayout(10, 0.001, 2, 2, 3, 5, 0xabcdef, 0);
        name = "golden";
        store().openOrCreate(layout);

        openByName().addAll(List.of(42, "Zoë", "https://example.com/", "a", "b"));

        assertThat(layout.header()).isEqualTo("%-128s", "bloom-guard bitmap 1 10 0.001 2 2 3 5 abcdef");
        assertThat(redisKeys().stream().sorted().map(key -> key + " " + blocksInHex(key)))
                .containsExactly(
                        "bloom-guard:{b611f509.0.61}:golden:0 00000000a140000040020420000002000000000200000100000002000000",
                        "bloom-guard:{b611f509.1.60}:golden:1 000000000000000000000000000000100000000000040000000000001000");
    }

    private void cut(String redisKey, int length) {
        String script = "redis.call('SET', KEYS[1], redis.call('GET', KEYS[1]):sub(1, tonumber(ARGV[1])))";
        server.cli("EVAL", script, "1", redisKey, Integer.toString(length));
    }

    private static void assertLost(BitmapBloomFilter filter, List<String> keys) {
        List<Runnable> calls = List.of(
                () -> filter.mightContainAll(keys), () -> filter.addAll(keys), () -> filter.load(keys), filter::info);
        calls.forEach(
                call -> assertThatExceptionOfType(FilterLostException.class).isThrownBy(call::run));
    }

    private String blocksInHex(String key) {
        byte[] shard = redisson.<byte[]>getBucket(key, ByteArrayCodec.INSTANCE).get();
        return HexFormat.of().formatHex(shard, BitmapLayout.HEADER_BYTES, shard.length);
    }
}
