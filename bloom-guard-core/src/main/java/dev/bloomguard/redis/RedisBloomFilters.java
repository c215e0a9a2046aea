package dev.bloomguard.redis;

import dev.bloomguard.filter.internal.Layout;
import org.redisson.api.RedissonClient;

/**
 * Opens filters that many processes share through Redis. Opening takes several round trips, so keep the result. Every
 * call goes to a primary, whatever the client's read mode, and the client's codec plays no part.
 */
public final class RedisBloomFilters {

    private RedisBloomFilters() {}

    /**
     * Opens a filter of fixed size on plain Redis or Valkey, and creates it if there is none of this name.
     *
     * @param errorRate the largest share of absent keys that may pass, such as 0.001
     * @throws IllegalArgumentException if a number is out of range, or the filter exists with other numbers
     * @throws FilterLostException if only a part of the filter exists
     */
    public static BitmapBloomFilter bitmap(RedissonClient redisson, String name, long capacity, double errorRate) {
        Layout.check(capacity, errorRate);
        return new BitmapFilter(store(redisson, name).openOrCreate(BitmapLayout.of(capacity, errorRate)));
    }

    /**
     * Opens a filter that {@link #bitmap(RedissonClient, String, long, double)} has created.
     *
     * @throws FilterLostException if the filter, or a part of it, does not exist
     */
    public static BitmapBloomFilter bitmap(RedissonClient redisson, String name) {
        return new BitmapFilter(store(redisson, name).open());
    }

    /** Deletes whatever there is of a bitmap filter, even one that has lost a part and cannot be opened. */
    public static void deleteBitmap(RedissonClient redisson, String name) {
        store(redisson, name).delete();
    }

    /**
     * Opens a filter of the {@code BF.*} commands, and reserves it if there is none. Its Redis key is the name, and keys
     * go as plain UTF-8 text, so clients in other languages can share it. The server grows it as it fills. It takes no
     * composite keys.
     *
     * @param errorRate the largest share of absent keys that may pass. The server does not tell that of a filter that
     *     exists, so a different one goes unnoticed.
     * @throws IllegalArgumentException if a number is out of range, or the filter was reserved with another capacity
     * @throws IllegalStateException if the server has no {@code BF.*} commands, or the key holds something else
     */
    public static SharedBloomFilter redisBloom(RedissonClient redisson, String name, long capacity, double errorRate) {
        Layout.check(capacity, errorRate);
        ModuleFilter filter = new ModuleFilter(new FilterScripts(redisson), checked(name), capacity, errorRate);
        filter.requireReservedFor(capacity);
        return filter;
    }

    /**
     * Opens a filter of the {@code BF.*} commands, whatever its size. If there is none, reserves it with the server's
     * defaults: 100 keys at an error rate of 0.01.
     *
     * @throws IllegalStateException if the server has no {@code BF.*} commands, or the key holds something else
     */
    public static SharedBloomFilter redisBloom(RedissonClient redisson, String name) {
        return new ModuleFilter(new FilterScripts(redisson), checked(name), 100, 0.01);
    }

    private static BitmapStore store(RedissonClient redisson, String name) {
        return new BitmapStore(new FilterScripts(redisson), new ShardKeys(checked(name)));
    }

    private static String checked(String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("The filter's name is blank. Give it one, such as \"urls\".");
        }
        return name;
    }
}
