package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.redis.RedisSharing;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.BeanFactory;

/** Shares through the application's own client. Loaded only if there is one. */
final class RedissonSharing {

    private RedissonSharing() {}

    static Sharing of(BloomGuardProperties.Redis settings, BeanFactory beans) {
        RedissonClient client = beans.getBeanProvider(RedissonClient.class).getIfUnique();
        if (client == null) {
            throw new IllegalStateException(
                    "bloom-guard.sharing: There are several RedissonClient beans. Mark the one to share through as @Primary.");
        }
        try {
            return RedisSharing.of(client)
                    .keyPrefix(settings.keyPrefix())
                    .lease(settings.lease())
                    .giveUp(settings.giveUp())
                    .whenCutOff(settings.whenCutOff());
        } catch (IllegalArgumentException invalid) {
            throw new IllegalStateException("bloom-guard.redis: " + invalid.getMessage());
        }
    }
}
