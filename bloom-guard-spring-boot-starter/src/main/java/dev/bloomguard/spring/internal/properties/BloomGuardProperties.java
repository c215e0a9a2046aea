package dev.bloomguard.spring.internal.properties;

import dev.bloomguard.sharing.WhenCutOff;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.context.annotation.AdviceMode;

/**
 * The {@code bloom-guard} properties.
 *
 * @param enabled Whether to guard at all. If not, the annotations do nothing and BloomGuards passes every key.
 * @param adviceMode Whether calls are intercepted by Spring's proxies, or by code that AspectJ has woven.
 * @param sharing Who writes the tables: this one instance (none), instances with the starter (redis), or anyone
 *     (database, or log with a trigger). Auto is log where that is installed, and otherwise database.
 * @param redis Settings for sharing through Redis.
 * @param defaults Settings for every guard that does not have its own.
 * @param guards The guards, by name.
 */
@ConfigurationProperties(prefix = "bloom-guard", ignoreUnknownFields = false)
public record BloomGuardProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("proxy") AdviceMode adviceMode,
        @DefaultValue("auto") SharingKind sharing,
        @DefaultValue Redis redis,
        @DefaultValue @NestedConfigurationProperty GuardProperties defaults,
        @DefaultValue Map<String, GuardProperties> guards) {

    /** The guard's own sharing, or else that of the defaults, or else the application's. */
    public SharingKind sharingOf(String guardName) {
        GuardProperties own = guards.get(guardName);
        if (own != null && own.sharing() != null) {
            return own.sharing();
        }
        return usualSharing();
    }

    /** Whether some guard may have a {@code log.lag}. */
    public boolean anyGuardLags() {
        return Stream.concat(Stream.of(defaults), guards.values().stream())
                .anyMatch(it -> it.log().lag() != null && !it.log().lag().isZero());
    }

    /** The sharing of a guard that has none of its own. */
    public SharingKind usualSharing() {
        return defaults.sharing() != null ? defaults.sharing() : sharing;
    }

    /**
     * Settings for sharing through Redis. What is not set is null.
     *
     * @param keyPrefix Start of the names of the Redis keys.
     * @param lease How long an answer from Redis vouches for rejections during a flood. Meanwhile a writing
     *     transaction waits this long.
     * @param giveUp How long guards doubt their filters for an instance that has gone silent.
     * @param whenCutOff What a write does when Redis has not acknowledged its keys.
     */
    public record Redis(
            @Nullable String keyPrefix,
            @Nullable Duration lease,
            @DurationUnit(ChronoUnit.SECONDS) @Nullable Duration giveUp,
            @Nullable WhenCutOff whenCutOff) {}
}
