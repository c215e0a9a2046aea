package dev.bloomguard.redis;

import dev.bloomguard.redis.internal.RedissonScriptClient;
import java.time.Duration;
import org.redisson.api.RedissonClient;

/**
 * Opens filters that many processes share through Redis, with Redisson 3.27 or later. Opening takes several round trips,
 * so keep the result. Every call goes to a primary, whatever the client's read mode, and its codec plays no part.
 */
public final class RedisBloomFilters {

    private RedisBloomFilters() {}

    /** Does {@link SharedBloomFilters#bitmap(String, long, double)} through this client. */
    public static BitmapBloomFilter bitmap(RedissonClient redisson, String name, long capacity, double errorRate) {
        return through(redisson).bitmap(name, capacity, errorRate);
    }

    /** Does {@link SharedBloomFilters#bitmap(String)} through this client. */
    public static BitmapBloomFilter bitmap(RedissonClient redisson, String name) {
        return through(redisson).bitmap(name);
    }

    /** Does {@link SharedBloomFilters#expiring(String, long, double, Duration)} through this client. */
    public static SharedBloomFilter expiring(
            RedissonClient redisson, String name, long keysPerWindow, double errorRate, Duration window) {
        return through(redisson).expiring(name, keysPerWindow, errorRate, window);
    }

    /** Does {@link SharedBloomFilters#deleteBitmap(String)} through this client. */
    public static void deleteBitmap(RedissonClient redisson, String name) {
        through(redisson).deleteBitmap(name);
    }

    /** Does {@link SharedBloomFilters#redisBloom(String, long, double)} through this client. */
    public static SharedBloomFilter redisBloom(RedissonClient redisson, String name, long capacity, double errorRate) {
        return through(redisson).redisBloom(name, capacity, errorRate);
    }

    /** Does {@link SharedBloomFilters#redisBloom(String)} through this client. */
    public static SharedBloomFilter redisBloom(RedissonClient redisson, String name) {
        return through(redisson).redisBloom(name);
    }

    private static SharedBloomFilters through(RedissonClient redisson) {
        return SharedBloomFilters.through(new RedissonScriptClient(redisson));
    }
}
