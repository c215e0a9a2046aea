package dev.bloomguard.compatibility;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.redis.RedisSharing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.redisson.api.RedissonClient;

/**
 * An application without Spring, which has one shared guard. Its table is a file with a key on each line. A JVM runs one
 * at a time, so that a task finds it with {@link #running()}.
 */
record GuardInstance(RedissonClient redis, BloomGuard guard, Path table) {

    /** It is far longer than a call between the JVMs, so a writer that fails to wait for it is caught. */
    private static final Duration LEASE = Duration.ofMillis(50);

    private static volatile GuardInstance running;

    static void start(String redisAddress, String tableFile) throws Exception {
        Path table = Path.of(tableFile);
        RedissonClient redis = RedisClients.connect(redisAddress);
        BloomGuard guard = BloomGuard.builder("users: ü")
                .keys(sink -> Files.readAllLines(table).forEach(sink))
                .expectedKeys(10_000)
                .sharing(RedisSharing.of(redis).lease(LEASE))
                .build();
        running = new GuardInstance(redis, guard, table);
        guard.rebuild().get(1, MINUTES);
    }

    static GuardInstance running() {
        return running;
    }

    static void stop() {
        if (running != null) {
            running.guard.close();
            running.redis.shutdown();
            running = null;
        }
    }

    void insert(String key) throws IOException {
        guard.add(key);
        Files.writeString(table, key + "\n", APPEND);
    }

    List<String> rejectedAmong(List<String> keys) {
        return keys.stream().filter(key -> !guard.mightExist(key)).toList();
    }
}
