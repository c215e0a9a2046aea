package dev.bloomguard.redis.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import java.util.regex.Pattern;
import org.redisson.api.RedissonClient;

/** Stops an application at start-up if its Redisson cannot put a time-out on a single call. */
final class RedissonVersion {

    /** Unlike the manifest, this file still speaks of Redisson after an application is merged into one jar. */
    private static final String BUILD_FILE = "/META-INF/maven/org.redisson/redisson/pom.properties";

    private static final Pattern BEFORE_3_27 = Pattern.compile("([12]|3\\.(1?\\d|2[0-6]))\\..*");

    private RedissonVersion() {}

    static void requireSupported() {
        Properties build = new Properties();
        try (InputStream file = RedissonClient.class.getResourceAsStream(BUILD_FILE)) {
            if (file != null) {
                build.load(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String version = build.getProperty("version", "unknown");
        if (BEFORE_3_27.matcher(version).matches()) {
            throw new IllegalStateException("bloom-guard needs Redisson 3.27 or later, but the classpath has " + version
                    + ". Upgrade org.redisson:redisson.");
        }
    }
}
