package dev.bloomguard.redis;

import static dev.bloomguard.redis.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.Write;
import dev.bloomguard.sharing.WhenCutOff;
import dev.bloomguard.sharing.WriteRefusedException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Guards on one Redis that fails. */
class SharingFaultsTest extends FleetOnOneServer {

    private void startTwo() {
        fleet.start(config());
        fleet.start(config());
        fleet.awaitProtection();
    }

    @Test
    void guardsHealAfterAFlushAnExpiryAndAnEviction() {
        startTwo();
        fleet.startTraffic();

        fleet.awaitRebuildAfter(() -> redis.cli("FLUSHALL"));
        assertThat(redis.cli("KEYS", "*")).isEqualTo(KEY);
        fleet.awaitRebuildAfter(() -> redis.cli("PEXPIRE", KEY, "1"));
        fleet.awaitRebuildAfter(() -> {
            redis.cli("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1");
            eventually().until(() -> !redis.cli("INFO", "stats").contains("evicted_keys:0"));
            redis.cli("CONFIG", "SET", "maxmemory", "0");
        });
        fleet.assertHealed();
    }

    @Test
    void readsAndWritesGoOnWhileRedisIsFrozenForTenSeconds() {
        startTwo();
        fleet.startTraffic();

        redis.freeze();
        try {
            assertOutage("did not answer", Duration.ofSeconds(10));
        } finally {
            redis.thaw();
        }
        fleet.assertHealed();
    }

    @Test
    void readsAndWritesGoOnWhileRedisIsOutOfMemoryOrRefusesInfoOrTime() {
        startTwo();
        fleet.startTraffic();

        redis.cli("CONFIG", "SET", "maxmemory", "1");
        assertOutage("out of memory", Duration.ofSeconds(1));
        redis.cli("CONFIG", "SET", "maxmemory", "0");
        fleet.awaitProtection();

        redis.cli("ACL", "SETUSER", "default", "-info");
        assertOutage("the INFO command is refused; allow it, in an ACL with +info", Duration.ofSeconds(1));
        redis.cli("ACL", "SETUSER", "default", "+info", "-time");
        fleet.awaitReason("the TIME command is refused");
        assertThat(fleet.guards.get(0).status().reason()).endsWith("use sharing: database");
        redis.cli("ACL", "SETUSER", "default", "+time");
        fleet.assertHealed();
    }

    /** The status names the cause, calls go on, and each instance has warned once and then stays quiet. */
    private void assertOutage(String cause, Duration lasting) {
        fleet.awaitReason(cause);
        fleet.awaitWrites();
        int warnings = fleet.warnings.size();
        eventually().during(lasting).until(() -> fleet.warnings.size() == warnings);
        fleet.awaitWrites();
        assertThat(warnings).isGreaterThanOrEqualTo(fleet.guards.size());
        fleet.warnings.clear();
    }

    @Test
    void aWriteCommitsWhenRedisDiesInTheMiddleAndAnOldSnapshotLosesNothing() {
        startTwo();
        redis.cli("SAVE");
        fleet.write(fleet.guards.get(1));
        long key = fleet.newKey();

        try (Write write = ((GuardParts) fleet.guards.get(0)).writes().begin()) {
            write.add(key);
            redis.kill();
            Write.shareAll(List.of(write));
            fleet.commit(key);
        }

        fleet.awaitReason("Redis");
        fleet.awaitRebuildAfter(redis::restart);
        fleet.assertHealed();
    }

    @Test
    void anApplicationWithALazyClientStartsWhileRedisIsDown() {
        redis.kill();
        BloomGuard first = fleet.start(config().setLazyInitialization(true));
        fleet.start(config().setLazyInitialization(true));
        fleet.write(first);
        fleet.awaitReason("Redis");

        redis.restart();
        fleet.assertHealed();
    }

    @Test
    void refuseWritesFailsAWriteBeforeItsCommitUntilRedisIsBack() {
        BloomGuard guard =
                fleet.start(fleet.sharing(config()).whenCutOff(WhenCutOff.REFUSE_WRITES), builder -> builder);
        fleet.start(config());
        fleet.awaitProtection();

        redis.cli("CONFIG", "SET", "maxmemory", "1");
        assertThatExceptionOfType(WriteRefusedException.class)
                .isThrownBy(() -> fleet.write(guard))
                .withMessageContainingAll("Guard 'users' refused a write", "Redis", "accept-writes");
        assertThat(fleet.table).isEmpty();

        redis.cli("CONFIG", "SET", "maxmemory", "0");
        fleet.awaitProtection();
        fleet.write(guard);
        fleet.assertHealed();
    }
}
