package dev.bloomguard.redis;

import dev.bloomguard.filter.internal.Layout;
import dev.bloomguard.filter.internal.Slices;
import dev.bloomguard.redis.internal.ScriptClient;
import java.time.Duration;

/**
 * Opens filters in the Redis of one client. The starter's {@code SpringDataRedisFilters.of(connectionFactory)} returns
 * one; for Redisson, see {@link RedisBloomFilters}. A filter is the same through every client. Opening takes several
 * round trips, so keep the result. Every call goes to a primary.
 */
public final class SharedBloomFilters {

    private final ScriptClient client;

    private SharedBloomFilters(ScriptClient client) {
        this.client = client;
    }

    /** Called by the adapters for Redis clients; not for users. */
    public static SharedBloomFilters through(ScriptClient client) {
        return new SharedBloomFilters(client);
    }

    /**
     * Opens a filter of fixed size on plain Redis or Valkey, and creates it if there is none of this name.
     *
     * @param errorRate the largest share of absent keys that may pass, such as 0.001
     * @throws IllegalArgumentException if a number is out of range, or the filter exists with other numbers
     * @throws FilterLostException if only a part of the filter exists
     */
    public BitmapBloomFilter bitmap(String name, long capacity, double errorRate) {
        Layout.check(capacity, errorRate);
        return new BitmapFilter(store(name).openOrCreate(BitmapLayout.of(capacity, errorRate)));
    }

    /**
     * Opens a filter that {@link #bitmap(String, long, double)} has created.
     *
     * @throws FilterLostException if the filter, or a part of it, does not exist
     */
    public BitmapBloomFilter bitmap(String name) {
        return new BitmapFilter(store(name).open());
    }

    /**
     * Opens a bitmap filter whose keys age out, and creates it if there is none of this name. A key stays for at least
     * the window after its last add, and at most half as long again. Time is the server's, unless it refuses {@code TIME}
     * in scripts; then it is each caller's.
     *
     * @param keysPerWindow the most distinct keys that are added within any one window
     * @param errorRate the largest share of absent keys that may pass, such as 0.001
     * @param window from 1 ms to 100 years
     * @throws IllegalArgumentException if a number is out of range, or the filter exists with other numbers
     * @throws FilterLostException if only a part of the filter exists
     */
    public SharedBloomFilter expiring(String name, long keysPerWindow, double errorRate, Duration window) {
        Slices.check(keysPerWindow, errorRate, window);
        long windowMicros = (window.toNanos() + 999) / 1_000;
        return new ExpiringBitmapFilter(
                store(name).openOrCreate(BitmapLayout.of(keysPerWindow, errorRate, windowMicros)),
                System::currentTimeMillis);
    }

    /** Deletes whatever there is of a bitmap filter, expiring or not, even one that has lost a part and cannot be opened. */
    public void deleteBitmap(String name) {
        store(name).delete();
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
    public SharedBloomFilter redisBloom(String name, long capacity, double errorRate) {
        Layout.check(capacity, errorRate);
        ModuleFilter filter = new ModuleFilter(client, checked(name), capacity, errorRate);
        filter.requireReservedFor(capacity);
        return filter;
    }

    /**
     * Opens a filter of the {@code BF.*} commands, whatever its size. If there is none, reserves it with the server's
     * defaults: 100 keys at an error rate of 0.01.
     *
     * @throws IllegalStateException if the server has no {@code BF.*} commands, or the key holds something else
     */
    public SharedBloomFilter redisBloom(String name) {
        return new ModuleFilter(client, checked(name), 100, 0.01);
    }

    private BitmapStore store(String name) {
        return new BitmapStore(client, checked(name));
    }

    private static String checked(String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("The filter's name is blank. Give it one, such as \"urls\".");
        }
        return name;
    }
}
