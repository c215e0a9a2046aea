package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.internal.roster.Roster;
import dev.bloomguard.spring.autoconfigure.GuardSources.GuardSource;
import dev.bloomguard.spring.internal.mapping.GuardSharing;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import dev.bloomguard.spring.internal.properties.GuardProperties;
import dev.bloomguard.spring.internal.properties.SharingKind;
import dev.bloomguard.spring.internal.redis.RedisClientBeans;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Turns a guard's {@code sharing} property into the engine's setting. {@code auto} is {@code database} for every source
 * that can confirm, helped by the key log where there is one, because only that is right whoever writes. For any other, it is the best guess at who does.
 */
final class SharingChoice implements GuardSharing {

    private static final Log LOG = LogFactory.getLog(SharingChoice.class);
    private static final long CLIENT_WAIT_MILLIS = 1000;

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
    void enlist() {
        if (!usesRedis() && RedisClientBeans.hasClient(beans)) {
            // A lazy client bean may connect as it is created, and take long to fail.
            var unused = CompletableFuture.runAsync(
                            this::visitRoster,
                            task -> GuardRuntime.threads("bloom-guard-roster")
                                    .newThread(task)
                                    .start())
                    .completeOnTimeout(null, CLIENT_WAIT_MILLIS, TimeUnit.MILLISECONDS)
                    .join();
        }
        roster.enlist();
    }

    /** Older instances may still share their guards through Redis, and would then reject the rows that this one writes. */
    private void visitRoster() {
        try {
            if (!RedisClientBeans.hasMock(beans)) {
                RedisClientBeans.sharing(beans, properties.redis()).visit(roster);
            }
        } catch (RuntimeException | LinkageError unusable) {
            LOG.debug("Cannot look for instances that share guards through Redis.", unusable);
        }
    }

    void leave() {
        roster.close();
    }

    synchronized boolean usesRedis() {
        return redis != null || roster.isListed();
    }

    /** A bean that is declared as a plain {@code KeySource}, and does not exist yet, is taken to be no more than that. */
    boolean learnsWrites(String guardName) {
        GuardProperties own = properties.guards().get(guardName);
        String bean =
                own == null || own.keySource() == null ? "" : own.keySource().strip();
        return learnsWrites(
                properties.sharingOf(guardName),
                bean.isEmpty() || (beans.containsBean(bean) && beans.isTypeMatch(bean, QueryableKeySource.class)));
    }

    /** The same, once the source is known. */
    boolean learnsWrites(String guardName, GuardSource source) {
        return learnsWrites(sharingOf(guardName, source), source.keys() instanceof QueryableKeySource);
    }

    /** An application-wide {@code redis} or {@code none} must not make a guard trust a filter that nothing teaches. */
    private SharingKind sharingOf(String guardName, GuardSource source) {
        SharingKind set = properties.sharingOf(guardName);
        boolean unwatched = source.mapped() != null
                && !source.mapped().canLearnWrites()
                && source.keys() instanceof QueryableKeySource;
        return unwatched && (set == SharingKind.REDIS || set == SharingKind.NONE) ? SharingKind.AUTO : set;
    }

    /** An inferred guard need not have any settings, so the sharing of such guards always counts. */
    @Override
    public boolean anyLearnsWrites() {
        return learnsWrites(properties.usualSharing(), true)
                || properties.guards().keySet().stream().anyMatch(this::learnsWrites);
    }

    private static boolean learnsWrites(SharingKind sharing, boolean canConfirm) {
        return sharing == SharingKind.AUTO ? !canConfirm : sharing == SharingKind.NONE || sharing == SharingKind.REDIS;
    }

    /** Empty for a guard whose instance is the only one that writes. */
    Optional<Sharing> choose(GuardSettings settings, GuardSource source) {
        return switch (sharingOf(settings.name(), source)) {
            case NONE -> Optional.empty();
            case REDIS -> Optional.of(redis());
            case DATABASE, LOG -> Optional.of(database(settings, source));
            case AUTO ->
                source.keys() instanceof QueryableKeySource ? Optional.of(Sharing.database()) : guess(settings);
        };
    }

    private Optional<Sharing> guess(GuardSettings settings) {
        if (RedisClientBeans.hasRedisson(beans)) {
            return Optional.of(redis());
        }
        if (isAlone()) {
            return Optional.empty();
        }
        throw new IllegalStateException("""
                Guard '%s' has a key-source that cannot confirm an absent key, so it needs to know: who writes these tables?
                  Anyone (other services, imports, consoles): let the bean implement QueryableKeySource.
                  Only instances of applications with this starter: set bloom-guard.sharing=redis, which needs Spring Data Redis or a RedissonClient bean.
                  Only this one instance: set bloom-guard.sharing=none.""".formatted(settings.name()));
    }

    private static Sharing database(GuardSettings settings, GuardSource source) {
        if (!(source.keys() instanceof QueryableKeySource)) {
            throw settings.invalid(
                    "sharing is database or log, but its source, a "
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

    /** A key-source may read any database, so all of them must be embedded. */
    private boolean isAlone() {
        List<DataSource> databases =
                beans.getBeanProvider(DataSource.class).stream().toList();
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
