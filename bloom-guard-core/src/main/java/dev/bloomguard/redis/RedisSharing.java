package dev.bloomguard.redis;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.redis.internal.RedissonScriptClient;
import dev.bloomguard.redis.internal.ScriptClient;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.WhenCutOff;
import dev.bloomguard.sharing.WriteRefusedException;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;
import dev.bloomguard.sharing.internal.Protocol;
import dev.bloomguard.sharing.internal.ProtocolSettings;
import dev.bloomguard.sharing.internal.Roster;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;

/**
 * Shares new keys between the instances of an application through Redis. Each instance keeps its own filter. While Redis
 * is away, a guard asks its source about absent keys if it can, and otherwise passes them. Immutable: each setting
 * returns a copy, and one may serve many guards.
 *
 * <pre>{@code
 * BloomGuard.builder("users").keys(source).sharing(RedisSharing.of(redisson)).build();
 * }</pre>
 */
public final class RedisSharing implements Sharing {

    private final ScriptClient client;
    private final String keyPrefix;
    private final Duration lease;
    private final Duration giveUp;
    private final WhenCutOff whenCutOff;
    private final @Nullable Roster roster;

    private RedisSharing(
            ScriptClient client,
            String keyPrefix,
            Duration lease,
            Duration giveUp,
            WhenCutOff whenCutOff,
            @Nullable Roster roster) {
        this.roster = roster;
        this.client = client;
        this.keyPrefix = keyPrefix;
        this.lease = lease;
        this.giveUp = giveUp;
        this.whenCutOff = whenCutOff;
    }

    /** Shares through this client, whatever its codec and read mode. Close the guards before shutting it down. */
    public static RedisSharing of(RedissonClient redisson) {
        requireNonNull(redisson, "RedisSharing needs a RedissonClient.");
        return through(new RedissonScriptClient(redisson));
    }

    /** Shares through any client that has an adapter. Called by the starter; not for users. */
    public static RedisSharing through(ScriptClient client) {
        return new RedisSharing(
                client, "bloom-guard", Duration.ofMillis(5), Duration.ofSeconds(30), WhenCutOff.ACCEPT_WRITES, null);
    }

    /**
     * The start of the Redis keys. Instances share a guard if they have the same prefix and guard name. The default is
     * {@code bloom-guard}; spaces around it and a colon at its end are dropped.
     *
     * @throws IllegalArgumentException if it is blank
     */
    public RedisSharing keyPrefix(String keyPrefix) {
        String clean = requireNonNull(keyPrefix, "The key prefix must not be null.")
                .strip()
                .replaceFirst(":+$", "");
        if (clean.isEmpty()) {
            throw new IllegalArgumentException("The key prefix must not be blank. Leave it out for 'bloom-guard'.");
        }
        return new RedisSharing(client, clean, lease, giveUp, whenCutOff, roster);
    }

    /**
     * How long one answer from Redis vouches for rejections during a flood of absent keys. Meanwhile a writer waits this
     * long before its commit, and the flooded guard asks Redis twice in this time, so keep it above two round trips. All
     * instances need the same. The default is 5 ms.
     *
     * @throws IllegalArgumentException unless it is from 1 ms to 1 s
     */
    public RedisSharing lease(Duration lease) {
        checkRange("lease", lease, Duration.ofMillis(1), Duration.ofSeconds(1), "from 1 ms to 1 s, such as 5ms");
        return new RedisSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    /**
     * How long the others distrust their filters when this instance falls silent, before they take it for dead and
     * rebuild. The default is 30 seconds.
     *
     * @throws IllegalArgumentException unless it is from 1 second to 1 day
     */
    public RedisSharing giveUp(Duration giveUp) {
        checkRange("give-up", giveUp, Duration.ofSeconds(1), Duration.ofDays(1), "from 1 s to 1 day, such as 30s");
        return new RedisSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    /** What becomes of a write that Redis has not acknowledged. The default is {@link WhenCutOff#ACCEPT_WRITES}. */
    public RedisSharing whenCutOff(WhenCutOff whenCutOff) {
        requireNonNull(whenCutOff, "The when-cut-off must be ACCEPT_WRITES or REFUSE_WRITES, not null.");
        return new RedisSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    /** Lists the guards that join in this roster. Called by the starter; not for users. */
    public RedisSharing listedIn(Roster roster) {
        return new RedisSharing(client, keyPrefix, lease, giveUp, whenCutOff, roster);
    }

    /** Called by a guard as it is built; not for users. */
    @Override
    public Membership join(Learner learner, Scheduler scheduler) {
        return new Protocol(
                        new ScriptTransport(client, keyPrefix),
                        ProtocolSettings.of(lease, giveUp),
                        whenCutOff == WhenCutOff.REFUSE_WRITES ? WriteRefusedException::new : null,
                        roster)
                .join(learner, scheduler)
                .with(new RedisHandOverStore(client, keyPrefix, learner.name()));
    }

    private static void checkRange(String setting, Duration value, Duration least, Duration most, String range) {
        requireNonNull(value, "The " + setting + " must not be null.");
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new IllegalArgumentException("The " + setting + " must be " + range + ", but is " + value + ".");
        }
    }
}
