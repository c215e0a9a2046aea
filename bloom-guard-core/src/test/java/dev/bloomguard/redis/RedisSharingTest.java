package dev.bloomguard.redis;

import static dev.bloomguard.redis.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.Write;
import dev.bloomguard.key.KeyFormat;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.redisson.client.codec.StringCodec;

/** Guards on one healthy Redis. */
class RedisSharingTest extends FleetOnOneServer {

    @Test
    void instancesWithDifferentSizesAndCodecsWorkSideBySide() {
        fleet.start(config());
        fleet.awaitProtection();
        fleet.startTraffic();
        fleet.start(
                fleet.sharing(config().setCodec(StringCodec.INSTANCE)),
                builder -> builder.expectedKeys(500_000).errorRate(1e-4));
        fleet.awaitProtection();
        fleet.awaitWrites();

        fleet.assertHealed();
    }

    @Test
    void anImportOfAMillionRowsReachesTheOthers() {
        RedisSharing sharing = fleet.sharing(config());
        BloomGuard writer = fleet.start(sharing, builder -> builder.expectedKeys(1_200_000));
        BloomGuard reader = fleet.start(sharing, builder -> builder.expectedKeys(1_200_000));
        fleet.awaitProtection();

        // The rows never reach the table, so that only sharing can bring the keys.
        try (Write write = ((GuardParts) writer).writes().begin()) {
            LongStream.rangeClosed(1, 1_000_000).forEach(write::add);
            Write.shareAll(List.of(write));
        }

        assertThat(reader.mightExist(1_000_000)).isTrue();
        fleet.awaitProtection();
        assertThat(LongStream.rangeClosed(1, 1_000_000)
                        .filter(key -> !reader.mightExist(key))
                        .count())
                .isZero();
    }

    @Test
    void anotherKeyFormatOpensTheGuardsUntilItHasLeft() {
        BloomGuard old = fleet.start(config());
        fleet.awaitProtection();
        BloomGuard other = fleet.start(fleet.sharing(config()), builder -> builder.keyFormat(KeyFormat.number()));
        fleet.awaitReason("different settings");
        assertThat(old.status().reason()).contains("key format exact", "key format number", "lease 50.0 ms");
        fleet.write(other);

        fleet.guards.remove(other);
        fleet.awaitRebuildAfter(other::close);
        fleet.assertHealed();
    }

    @Test
    void rebuildEverywhereFindsARowWrittenAroundTheGuards() {
        BloomGuard first = fleet.start(config());
        fleet.start(config());
        fleet.awaitProtection();
        fleet.table.add(fleet.newKey());

        fleet.awaitRebuildAfter(() -> first.rebuildEverywhere().join());
        fleet.assertHealed();
    }

    @Test
    void aClosedGuardLeavesAndALaterWriteJoinsAgain() {
        BloomGuard reader = fleet.start(config());
        BloomGuard leaver = fleet.start(fleet.sharing(config()), builder -> builder.overlap(Duration.ofSeconds(1)));
        fleet.awaitProtection();
        fleet.guards.remove(leaver);

        leaver.close();
        eventually().until(() -> membersThatLeft() == 1);

        long key = fleet.write(leaver);
        eventually().until(() -> membersThatLeft() == 2);
        fleet.assertHealed();
        assertThat(reader.mightExist(key)).isTrue();
    }

    private long membersThatLeft() {
        return redis.cli("HGET", KEY, "members")
                .lines()
                .filter(line -> line.contains(" left "))
                .count();
    }

    @Test
    void aWriterWaitsForTheLeaseOnlyDuringAFloodAndAlsoWhenInterrupted() {
        Duration lease = Duration.ofSeconds(1);
        RedisSharing sharing = fleet.sharing(config()).lease(lease);
        BloomGuard writer = fleet.start(sharing, builder -> builder);
        BloomGuard reader = fleet.start(sharing, builder -> builder);
        eventually().until(() -> writer.status().rejecting() && reader.status().rejecting());

        // Checking a key before inserting it is no flood.
        for (int i = 0; i < 20; i++) {
            long key = fleet.newKey();
            writer.mightExist(key);
            writer.add(key);
            fleet.commit(key);
        }
        Duration calm = writer.status().writerWaitTime();
        assertThat(calm).isLessThan(lease.multipliedBy(10));

        eventually().until(() -> {
            LongStream.range(1, 100).forEach(key -> reader.mightExist(-key));
            return !redis.cli("HGET", KEY, "need").equals("0");
        });
        Thread.currentThread().interrupt();
        fleet.write(writer);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(writer.status().writerWaitTime().minus(calm)).isGreaterThan(lease.dividedBy(2));
        fleet.assertHealed();
    }

    @Test
    void presentKeysCostNoCommandBeyondTheHeartbeat() {
        BloomGuard guard = fleet.start(config());
        long key = fleet.write(guard);
        fleet.awaitProtection();
        long start = System.nanoTime();
        redis.cli("CONFIG", "RESETSTAT");

        for (int i = 0; i < 5_000_000; i++) {
            guard.mightExist(key);
        }

        String calls = redis.cli("INFO", "commandstats").replaceFirst("(?s).*cmdstat_evalsha:calls=(\\d+).*|.*", "0$1");
        assertThat(Long.parseLong(calls))
                .isLessThanOrEqualTo(
                        2 + Duration.ofNanos(System.nanoTime() - start).toMillis() / 100);
    }

    /** A change here, or in how a key is hashed, needs a new layout number. */
    @Test
    void theLayoutIsPinned() {
        BloomGuard guard =
                fleet.start(RedisSharing.of(fleet.client(config())).keyPrefix(" shop: "), builder -> builder);
        eventually().until(() -> guard.status().rejecting());
        guard.add(42);
        String key = "shop:sharing:users";
        String id = "[0-9a-f-]{36}";
        eventually().until(() -> redis.cli("HEXISTS", key, "0").equals("1"));

        assertThat(redis.cli("KEYS", "*")).isEqualTo(key);
        assertThat(redis.cli("HKEYS", key).lines())
                .containsExactlyInAnyOrder(
                        "layout", "server", "epoch", "born", "settled", "log", "members", "0", "stamps", "need", "mode",
                        "careful");
        assertThat(redis.cli("HMGET", key, "layout", "server", "epoch", "born", "settled", "log", "members"))
                .matches("1\n[0-9a-f]{40}\n\\d{10}\\.\\d+-" + id + "\n\\d{13}\n1\n0 1 72 0\n" + id
                        + " promised \\d{13} 30000 5000 exact\\s*");
        assertThat(redis.cli("HMGET", key, "stamps", "need", "mode", "careful"))
                .matches(id + " [0-9a-z]+\n\n0\n0 \n0\\s*");
        String hashAsHex = """
                local entry = redis.call('HGET', KEYS[1], '0')
                return entry:sub(1, -9) .. entry:sub(-8):gsub('.', function(c) return ('%02x'):format(c:byte()) end)
                """;
        assertThat(redis.cli("EVAL", hashAsHex, "1", key)).matches("\\d{13} " + id + " 67572691c5abfc9c");
    }

    @Test
    void aHashOfAnotherLayoutIsLeftAlone() {
        redis.cli("HSET", KEY, "layout", "2");
        fleet.start(config());

        eventually().untilAsserted(() -> assertThat(fleet.warnings).anyMatch(text -> text.contains("has layout 2")));
        assertThat(redis.cli("HGETALL", KEY)).isEqualTo("layout\n2");
    }

    @Test
    void badSettingsAreRefusedWithTheirRange() {
        RedisSharing sharing = fleet.sharing(config());

        assertThatIllegalArgumentException()
                .isThrownBy(() -> sharing.lease(Duration.ZERO))
                .withMessage("The lease must be from 1 ms to 1 s, such as 5ms, but is PT0S.");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sharing.lease(Duration.ofSeconds(5)))
                .withMessageContaining("lease");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sharing.giveUp(Duration.ofMillis(30)))
                .withMessageContaining("give-up must be from 1 s to 1 day");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> sharing.keyPrefix(" : "))
                .withMessageContaining("key prefix must not be blank");
    }
}
