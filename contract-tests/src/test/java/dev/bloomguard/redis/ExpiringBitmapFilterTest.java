package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.bloomguard.filter.AgingContract;
import dev.bloomguard.filter.BloomFilter;
import java.time.Duration;
import java.util.HexFormat;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.ByteArrayCodec;

class ExpiringBitmapFilterTest extends SharedFilterContract {

    private static final Duration HOUR = Duration.ofHours(1);

    @Override
    protected int largeCapacity() {
        return 50_000;
    }

    @Override
    protected int copiesOfTheBits() {
        return 3;
    }

    @Override
    protected SharedBloomFilter create(long capacity, double errorRate) {
        return RedisBloomFilters.expiring(redisson, name, capacity, errorRate, HOUR);
    }

    @Override
    SharedBloomFilter open(RedissonClient client, long capacity, double errorRate) {
        return RedisBloomFilters.expiring(client, name, capacity, errorRate, HOUR);
    }

    @Test
    void anotherWindowOrKindIsAnErrorThatShowsBoth() {
        create(100, 0.01).add("a");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> filters.expiring(name, 100, 0.01, Duration.ofHours(2)))
                .withMessageContainingAll("PT1H", "PT2H");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> filters.bitmap(name, 100, 0.01))
                .withMessageContaining("PT1H");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> filters.bitmap(name))
                .withMessageContaining("expiring");
        assertThat(create(100, 0.01).mightContain("a")).isTrue();
        filters.deleteBitmap(name);
        assertThat(redisKeys()).isEmpty();
    }

    @Test
    void aCallerWhoseClockIsWrongSeesWhatTheOthersSee() {
        BitmapLayout layout = BitmapLayout.of(100, 1e-6, HOUR.toMillis() * 1_000);
        BloomFilter behind = onClock(layout, () -> 0);
        BloomFilter ahead = onClock(layout, () -> 2 * System.currentTimeMillis());

        behind.add("a");

        assertThat(ahead.mightContain("a")).isTrue();
        assertThat(ahead.add("a")).isFalse();
    }

    @Test
    void infoSamplesALargeFilter() {
        BloomFilter filter = create(1_000_000, 0.01);
        filter.addAll(texts("k", 20_000));

        assertThat(filter.info().bytes()).isGreaterThan(4 << 20);
        assertThat(filter.info().estimatedKeys()).isCloseTo(20_000, withinPercentage(8));
    }

    private BloomFilter onClock(BitmapLayout layout, LongSupplier millis) {
        return new ExpiringBitmapFilter(store().openOrCreate(layout), millis);
    }

    /** A server's clock cannot be moved. So this one refuses TIME, as some services do, and the caller's clock counts. */
    @Nested
    class Aging extends AgingContract {

        @Override
        protected BloomFilter create(long keysPerWindow, double errorRate, Duration window) {
            return create(BitmapLayout.of(keysPerWindow, errorRate, window.toMillis() * 1_000));
        }

        @Override
        protected BloomFilter createOnTheRealClock(Duration window) {
            return filters.expiring(name, 100, 1e-6, window);
        }

        @AfterEach
        void allowTime() {
            server.cli("ACL", "SETUSER", "default", "+time");
        }

        @Test
        void aClockThatStepsBackLosesNoKey() {
            BloomFilter filter = create(1, 1e-9, HOUR);
            filter.add("before");

            millis.addAndGet(-5 * HOUR.toMillis());
            filter.add("after");

            assertThat(filter.mightContain("before")).isTrue();
            assertThat(filter.mightContain("after")).isTrue();
        }

        @Test
        void theBytesAreThoseThatUsersHaveInRedis() {
            BitmapLayout layout = new BitmapLayout(10, 0.001, 1, 1, 2, 2, 0xabcdef, 2_000);
            BloomFilter filter = create(layout);

            millis.set(4);
            filter.add(42);
            millis.set(6);
            filter.add("Zoë");

            byte[] shard = redisson.<byte[]>getBucket(redisKeys().get(0), ByteArrayCodec.INSTANCE)
                    .get();
            assertThat(layout.header()).isEqualTo("%-128s", "bloom-guard expiring 1 2000 10 0.001 1 1 2 2 abcdef");
            assertThat(HexFormat.of().formatHex(shard, BitmapLayout.HEADER_BYTES, shard.length))
                    .isEqualTo("4018000000000000" + "00200400" + "00000000" + "00204000");
        }

        private BloomFilter create(BitmapLayout layout) {
            server.cli("ACL", "SETUSER", "default", "-time");
            return onClock(layout, millis::get);
        }
    }
}
