package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import dev.bloomguard.spring.internal.properties.SharingKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Carries out {@code bloom-guard.sharing}. */
final class SharingChoice {

    private static final String REDISSON = "org.redisson.api.RedissonClient";

    /** Databases that no second process can open. */
    private static final Pattern EMBEDDED = Pattern.compile(
            "jdbc:(h2:(?!tcp:|ssl:)(?!.*AUTO_SERVER=TRUE)|hsqldb:(mem|file|res):|derby:(?!//)|sqlite::memory:).*",
            Pattern.CASE_INSENSITIVE);

    private final BloomGuardProperties properties;
    private final ConfigurableListableBeanFactory beans;

    SharingChoice(BloomGuardProperties properties, ConfigurableListableBeanFactory beans) {
        this.properties = properties;
        this.beans = beans;
    }

    /** The type of Redisson's client, if that is on the classpath. */
    static @Nullable Class<?> redissonType() {
        ClassLoader loader = SharingChoice.class.getClassLoader();
        return ClassUtils.isPresent(REDISSON, loader) ? ClassUtils.resolveClassName(REDISSON, loader) : null;
    }

    void apply(BloomGuard.Builder builder, String name, @Nullable DataSource database) {
        if (properties.sharingOf(name) == SharingKind.NONE) {
            return;
        }
        if (properties.sharingOf(name) == SharingKind.DATABASE) {
            throw new IllegalStateException("Guard '" + name + "': The engine cannot confirm keys yet.");
        }
        Class<?> redisson = redissonType();
        if (redisson != null && BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, redisson).length > 0) {
            builder.sharing(RedissonSharing.of(properties.redis(), beans));
        } else if (properties.sharingOf(name) == SharingKind.REDIS) {
            throw new IllegalStateException("bloom-guard.sharing is redis, but there is no RedissonClient bean. Define"
                    + " one, for example by adding org.redisson:redisson-spring-boot-starter.");
        } else if (!isAlone(database)) {
            throw new IllegalStateException(
                    "Guard '" + name + "' cannot tell whether this application runs as more than"
                            + " one instance, and without sharing one instance would reject another's new rows. Either define a"
                            + " RedissonClient bean, so that instances share their keys, or, if there is only ever one instance,"
                            + " set bloom-guard.sharing=none.");
        }
    }

    /** If the guard's database is not known, all of them must be embedded. */
    private boolean isAlone(@Nullable DataSource database) {
        List<DataSource> databases = database != null
                ? List.of(database)
                : beans.getBeanProvider(DataSource.class).stream().toList();
        return !databases.isEmpty() && databases.stream().allMatch(SharingChoice::isEmbedded);
    }

    private static boolean isEmbedded(DataSource database) {
        try (Connection connection = database.getConnection()) {
            return EMBEDDED.matcher(String.valueOf(connection.getMetaData().getURL()))
                    .matches();
        } catch (SQLException | RuntimeException down) {
            // An embedded database is never down.
            return false;
        }
    }
}
