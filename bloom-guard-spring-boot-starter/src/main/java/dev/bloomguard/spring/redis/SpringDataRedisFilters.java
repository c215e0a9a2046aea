package dev.bloomguard.spring.redis;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.redis.SharedBloomFilters;
import dev.bloomguard.spring.internal.redis.SpringDataScriptClient;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Gives the filters in Redis to an application that has Lettuce or Jedis, and needs no Redisson.
 *
 * <pre>{@code
 * BloomFilter urls = SpringDataRedisFilters.of(connectionFactory).bitmap("urls", 1_000_000, 0.001);
 * }</pre>
 */
public final class SpringDataRedisFilters {

    private SpringDataRedisFilters() {}

    /**
     * Opens filters through this factory. Their calls keep to its time-outs, never join a Redis transaction, and
     * throw Spring's {@code DataAccessException} when Redis fails.
     */
    public static SharedBloomFilters of(RedisConnectionFactory connectionFactory) {
        requireNonNull(connectionFactory, "The filters need a RedisConnectionFactory.");
        return SharedBloomFilters.through(new SpringDataScriptClient(connectionFactory));
    }
}
