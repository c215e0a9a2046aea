package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Test;
import org.redisson.api.RedissonClient;

/** Runs only in the build's execution that has Redisson 3.23 on its classpath. */
class OldRedissonCheck {

    @Test
    void startUpNamesTheVersionThatIsNeeded() {
        RedissonClient redisson = (RedissonClient) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {RedissonClient.class}, (proxy, method, arguments) -> {
                    throw new AssertionError("The client was used before its version was checked.");
                });

        assertThatIllegalStateException()
                .isThrownBy(() -> RedisSharing.of(redisson))
                .withMessageContainingAll("3.27 or later", "3.23");
        assertThatIllegalStateException()
                .isThrownBy(() -> RedisBloomFilters.bitmap(redisson, "urls"))
                .withMessageContainingAll("3.27 or later", "3.23");
    }
}
