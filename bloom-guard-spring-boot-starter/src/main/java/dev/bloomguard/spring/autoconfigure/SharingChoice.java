package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.internal.Roster;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import dev.bloomguard.spring.internal.redis.RedisClientBeans;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Turns a guard's {@code sharing} property into the engine's setting. */
final class SharingChoice {

    /** Databases that no second process can open. */
    private static final Pattern EMBEDDED = Pattern.compile(
            "jdbc:(h2:(?!tcp:|ssl:)(?!.*AUTO_SERVER=TRUE)|hsqldb:(mem|file|res):|derby:(?!//)|sqlite::memory:).*",
            Pattern.CASE_INSENSITIVE);

    private final BloomGuardProperties properties;
    private final ConfigurableListableBeanFactory beans;
    private final Roster roster;
    private @Nullable Sharing redis;

    SharingChoice(
            BloomGuardProperties properties, ConfigurableListableBeanFactory beans, @Nullable String application) {
        this.roster = new Roster(application);
        this.properties = properties;
        this.beans = beans;
    }

    /** Tells the other instances which guards this one shares. */
    Roster roster() {
        return roster;
    }

    synchronized boolean usesRedis() {
        return redis != null;
    }

    /** Empty for a guard whose instance is the only one that writes. */
    Optional<Sharing> choose(GuardSettings settings, GuardSource source) {
        return switch (properties.sharingOf(settings.name())) {
            case NONE -> Optional.empty();
            case REDIS -> Optional.of(redis());
            case DATABASE -> Optional.of(database(settings, source));
            case AUTO -> auto(settings, source);
        };
    }

    private Optional<Sharing> auto(GuardSettings settings, GuardSource source) {
        if (RedisClientBeans.hasRedisson(beans)) {
            return Optional.of(redis());
        }
        if (isAlone(source.scanned())) {
            return Optional.empty();
        }
        throw new IllegalStateException("""
                Guard '%s' would reject the rows that it does not hear of, so it needs to know: who writes these tables?
                  Anyone (other services, imports, consoles): set bloom-guard.sharing=database.
                  Only instances of applications with this starter: set bloom-guard.sharing=redis, which needs Spring Data Redis or a RedissonClient bean.
                  Only this one instance: set bloom-guard.sharing=none.""".formatted(settings.name()));
    }

    private static Sharing database(GuardSettings settings, GuardSource source) {
        if (!(source.keys() instanceof QueryableKeySource)) {
            throw settings.invalid(
                    "sharing is database, but its source, a "
                            + source.keys().getClass().getName() + ", cannot be asked about"
                            + " particular keys. Let the key-source bean implement QueryableKeySource, or give this"
                            + " guard a query or another sharing.",
                    null);
        }
        return Sharing.database();
    }

    /** All guards get the same one, and so share its threads. */
    private synchronized Sharing redis() {
        if (redis == null) {
            redis = RedisClientBeans.sharing(beans, properties.redis()).listedIn(roster);
        }
        return redis;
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
