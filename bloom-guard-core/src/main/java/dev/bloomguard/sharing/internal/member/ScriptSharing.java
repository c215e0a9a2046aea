package dev.bloomguard.sharing.internal.member;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.redis.internal.ScriptClient;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.WhenCutOff;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;
import dev.bloomguard.sharing.internal.roster.Coverage;
import dev.bloomguard.sharing.internal.roster.Roster;
import dev.bloomguard.sharing.internal.transport.Keyspace;
import dev.bloomguard.sharing.internal.transport.RedisHandOverStore;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sharing through any Redis client that has an adapter. Users get it as a {@code RedisSharing}, which explains the
 * settings.
 *
 * @param roster the roster in which the guards are listed, or null if the instance keeps none
 */
public record ScriptSharing(
        ScriptClient client,
        String keyPrefix,
        Duration lease,
        Duration giveUp,
        WhenCutOff whenCutOff,
        @Nullable Roster roster)
        implements Sharing {

    /** Has the default settings. */
    public ScriptSharing(ScriptClient client) {
        this(client, "bloom-guard", Duration.ofMillis(5), Duration.ofSeconds(30), WhenCutOff.ACCEPT_WRITES, null);
    }

    public ScriptSharing keyPrefix(String keyPrefix) {
        String clean = requireNonNull(keyPrefix, "The key prefix must not be null.")
                .strip()
                .replaceFirst(":+$", "");
        if (clean.isEmpty()) {
            throw new IllegalArgumentException("The key prefix must not be blank. Leave it out for 'bloom-guard'.");
        }
        return new ScriptSharing(client, clean, lease, giveUp, whenCutOff, roster);
    }

    public ScriptSharing lease(Duration lease) {
        checkRange("lease", lease, Duration.ofMillis(1), Duration.ofSeconds(1), "from 1 ms to 1 s, such as 5ms");
        return new ScriptSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    public ScriptSharing giveUp(Duration giveUp) {
        checkRange("give-up", giveUp, Duration.ofSeconds(1), Duration.ofDays(1), "from 1 s to 1 day, such as 30s");
        return new ScriptSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    public ScriptSharing whenCutOff(WhenCutOff whenCutOff) {
        requireNonNull(whenCutOff, "The when-cut-off must be ACCEPT_WRITES or REFUSE_WRITES, not null.");
        return new ScriptSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    public ScriptSharing listedIn(Roster roster) {
        return new ScriptSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    /** For an instance that shares no guard; see {@link Roster#visit}. */
    public void visit(Roster instances) {
        instances.visit(new Keyspace(client, keyPrefix), giveUp);
    }

    /** Makes a guard a member. Waits a bounded time for the server, and never fails. */
    @Override
    public Membership join(Learner learner, Scheduler scheduler) {
        Keyspace keyspace = new Keyspace(client, keyPrefix);
        MemberSettings settings = MemberSettings.of(lease, giveUp);

        Coverage coverage = roster == null ? Coverage.UNCHECKED : Coverage.UNKNOWN;
        RunningMember running = new RunningMember(learner, settings, coverage, keyspace, whenCutOff);
        if (roster != null) {
            Consumer<Coverage> listener = latest -> running.change(() -> running.member.hearRoster(latest));
            roster.add(learner.name(), listener, keyspace, giveUp);
        }
        running.join();
        return new Membership(
                new MemberVoucher(running, settings), running, new RedisHandOverStore(keyspace, learner.name()));
    }

    private static void checkRange(String setting, Duration value, Duration least, Duration most, String range) {
        requireNonNull(value, "The " + setting + " must not be null.");
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new IllegalArgumentException("The " + setting + " must be " + range + ", but is " + value + ".");
        }
    }
}
