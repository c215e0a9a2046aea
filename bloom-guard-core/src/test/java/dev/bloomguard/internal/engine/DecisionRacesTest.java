package dev.bloomguard.internal.engine;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.GuardMode;
import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.Verdict;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** What can happen between a decision's look at the filter and Redis's word that the filter is current. */
class DecisionRacesTest {

    private final ScriptedSharing redis = new ScriptedSharing();
    private final ManualGuard users = ManualGuard.warm(builder -> builder.sharing(redis));

    @Test
    void keyThatArrivesWithTheVouchingExchangePasses() {
        redis.whileVouching = () -> arrive(700);

        assertThat(users.guard.mightExist(700)).isTrue();
        assertThat(users.guard.mightExist(701)).isFalse();
    }

    @Test
    void keyThatArrivesJustAfterASwapIsFoundInTheNewFilter() {
        redis.whileVouching = () -> {
            users.rebuild();
            arrive(700);
        };

        assertThat(users.guard.mightExist(700)).isTrue();
    }

    @Test
    void swapAloneDoesNotLetAnAbsentKeyPass() {
        redis.whileVouching = users::rebuild;

        assertThat(users.guard.mightExist(700)).isFalse();
        assertThat(users.scans).isEqualTo(2);
    }

    @Test
    void doubtThatArrivesWithTheVouchingExchangeCounts() {
        redis.whileVouching = () -> redis.learner.learn(new long[] {CANNOT_TELL});

        assertThat(users.guard.mightExist(700)).isTrue();
    }

    @Test
    void switchingOffDuringTheWaitCounts() {
        redis.whileVouching = () -> users.guard.mode(GuardMode.OFF);

        assertThat(users.guard.mightExist(700)).isTrue();
    }

    @Test
    void rememberedMissWhoseKeyArrivesWithTheVouchingExchangePasses() {
        AtomicBoolean remembered = new AtomicBoolean(true);
        redis.whileVouching = () -> {
            remembered.set(false);
            arrive(1);
        };
        KeyChecks checks = users.guard.checks();

        assertThat(checks.check(1, checks.hash(1), () -> true, remembered::get)).isEqualTo(Verdict.PASS);
    }

    @Test
    void presentKeyNeverAsksRedis() {
        redis.whileVouching = () -> {
            throw new AssertionError("Redis was asked.");
        };

        assertThat(users.guard.mightExist(1)).isTrue();
    }

    private void arrive(int key) {
        redis.learner.learn(new long[] {users.guard.checks().hash(key)});
    }
}
