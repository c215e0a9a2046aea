package dev.bloomguard.spring.autoconfigure;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.internal.engine.GuardBuilder;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.internal.source.KeyLog;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.WrongRejectionEvent;
import dev.bloomguard.spring.autoconfigure.GuardSources.GuardSource;
import dev.bloomguard.spring.internal.caller.LocalCommits;
import dev.bloomguard.spring.internal.caller.SpringCallers;
import dev.bloomguard.spring.internal.intercept.returns.Reactive;
import dev.bloomguard.spring.internal.mapping.Frameworks;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import dev.bloomguard.spring.internal.properties.GuardProperties;
import dev.bloomguard.spring.internal.properties.SharingKind;
import dev.bloomguard.spring.internal.registry.GuardFactory;
import dev.bloomguard.spring.internal.registry.KeyLearning;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import dev.bloomguard.spring.internal.source.KeyLogs;
import dev.bloomguard.spring.internal.source.LogFollower;
import dev.bloomguard.spring.internal.source.LogScripts;
import dev.bloomguard.spring.internal.source.TableRenames;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.util.StringUtils;

/** Builds guards from the properties and the beans that they name. */
final class ConfiguredGuards implements GuardFactory {
    private static final Log LOG = LogFactory.getLog(ConfiguredGuards.class);

    /** For each guard. They take about 100 bytes each, and only keys that the filter has wrong take one. */
    private static final int RECENT_OUTCOMES = 20_000;

    private final BloomGuardProperties properties;
    private final GuardRuntime runtime = new GuardRuntime();
    private final KeyLogs logs = new KeyLogs(runtime::newScheduler);
    private final LocalCommits commits;
    private final GuardSources sources;
    private final Map<String, JdbcKeySource> tables = new ConcurrentHashMap<>();
    private final SharingChoice sharing;
    private final TableRenames renames;
    private final KeyLearning learning;
    private final Frameworks frameworks;
    private final ApplicationEventPublisher events;

    ConfiguredGuards(
            BloomGuardProperties properties,
            ConfigurableListableBeanFactory beans,
            Frameworks frameworks,
            SharingChoice sharing,
            TableRenames renames,
            KeyLearning learning,
            LocalCommits commits,
            ApplicationEventPublisher events) {
        GuardProperties defaults = properties.defaults();
        if (Stream.of(
                        defaults.query(),
                        defaults.entity(),
                        defaults.attribute(),
                        defaults.keySource(),
                        defaults.catchUp().query())
                .anyMatch(StringUtils::hasText)) {
            throw new IllegalStateException("bloom-guard.defaults: Guards cannot have a source in common. Move query,"
                    + " entity, attribute, key-source and catch-up.query under bloom-guard.guards.<name>.");
        }
        this.properties = properties;
        this.sources = new GuardSources(beans, frameworks);
        this.frameworks = frameworks;
        this.sharing = sharing;
        this.renames = renames;
        this.learning = learning;
        this.commits = commits;
        this.events = events;
    }

    @Override
    public Set<String> names() {
        return properties.guards().keySet();
    }

    @Override
    public boolean hasEntity(String name) {
        return settings(name).text(GuardProperties::entity).isPresent();
    }

    @Override
    public boolean hasQuery(String name) {
        return settings(name).text(GuardProperties::query).isPresent();
    }

    @Override
    public boolean learnsWrites(String name) {
        return sharing.learnsWrites(name);
    }

    private GuardSettings settings(String name) {
        return new GuardSettings(name, properties.guards().get(name), properties.defaults());
    }

    @Override
    public RegisteredGuard create(String name, @Nullable MappedKeys inferred) {
        GuardSettings settings = settings(name);
        GuardSource source = sources.of(settings, inferred);
        if (!sharing.learnsWrites(name, source)) {
            return build(settings, source, source.keys());
        }
        if (settings.warmUp() == GuardProperties.WarmUp.NONE) {
            throw settings.invalid(
                    "warm-up is none, but only a guard that confirms every absent key can do without a scan. Set"
                            + " sharing to database, or warm-up to blocking or background.",
                    null);
        }
        return learning.watch(
                name, source.keys(), source.mapped(), source.query(), checked -> build(settings, source, checked));
    }

    private RegisteredGuard build(GuardSettings settings, GuardSource source, KeySource keys) {
        GuardBuilder builder = builder(settings, source, keys);
        keyLog(settings, keys).ifPresent(builder::keyLog);
        sharing.choose(settings, source).ifPresent(builder::sharing);
        if (source.mapped() != null) {
            source.mapped().beforeBuild();
        }
        BloomGuard guard;
        try {
            guard = builder.build();
        } catch (IllegalArgumentException invalid) {
            throw settings.invalid(String.valueOf(invalid.getMessage()), null);
        }
        if (keys instanceof JdbcKeySource table && !table.isRouted()) {
            tables.put(guard.name(), table);
        }
        BooleanSupplier mayBeRenamed = () -> false;
        if (keys instanceof JdbcKeySource table && source.query() != null) {
            TableRenames.Watch watch = renames.watch(guard.name(), source.query());
            table.yieldTo(watch::obstacle);
            // A rebuild makes the guard hear of the obstacle, which it then logs and shows in its status.
            watch.onObstacle(() -> {
                var unused = guard.rebuild();
            });
            mayBeRenamed = watch::mustPass;
        }
        boolean hasUsersSql = hasQuery(settings.name()) || source.catchUp() != null;
        return new RegisteredGuard(
                guard,
                () -> check(source, keys),
                hasUsersSql,
                source.written(),
                settings.warmUp(),
                mayBeRenamed,
                frameworks);
    }

    /** Throws if any of the SQL is wrong, without a scan. */
    private static KeyFormat check(GuardSource source, KeySource keys) throws Exception {
        if (source.catchUp() != null) {
            // A catch-up's first run reads no keys. This one is a spare, so the guard's own keeps its place.
            source.catchUp().get().forEach(key -> {});
        }
        KeyFormat format = keys.keyFormat();
        if (keys instanceof JdbcKeySource table) {
            // The hooks on writes need the catalog's facts now, and the scan may have to wait for its turn.
            var unused = table.findUnseenWriter();
        }
        return format;
    }

    @Override
    public void afterAllBuilt() {
        sharing.enlist();
    }

    @Override
    public void afterAllClosed() {
        logs.close();
        sharing.leave();
    }

    /** Under {@code auto} a guard is ready for a log that may be installed at any time. */
    private Optional<KeyLog> keyLog(GuardSettings settings, KeySource keys) {
        SharingKind kind = properties.sharingOf(settings.name());
        Duration lag = settings.logLag();
        boolean scans = settings.warmUp() != GuardProperties.WarmUp.NONE;
        if (kind == SharingKind.LOG && !scans) {
            throw settings.invalid(
                    "warm-up is none, but the key log needs a scan. Set sharing to database, or warm-up to blocking or background.",
                    null);
        }
        if ((kind != SharingKind.LOG && kind != SharingKind.AUTO)
                || !scans
                || !(keys instanceof JdbcKeySource table)
                || table.isRouted()) {
            if (kind == SharingKind.LOG) {
                LOG.warn(
                        "Guard '" + settings.name()
                                + "' confirms absent keys, because the key log serves only a table behind a DataSource that does not route");
            }
            return Optional.empty();
        }
        var options = new LogFollower.Options(
                kind == SharingKind.LOG || settings.installsLog(),
                settings.installsLog(),
                lag,
                settings.overlap(),
                commits);
        return Optional.of(logs.of(table, options, settings.confirmEvery()));
    }

    @Override
    public String logScript(List<String> names, boolean removes) {
        return LogScripts.of(
                names.stream().map(tables::get).filter(Objects::nonNull).toList(), removes);
    }

    private GuardBuilder builder(GuardSettings settings, GuardSource source, KeySource keys) {
        GuardBuilder builder = settings.builder()
                .keys(keys)
                .onWrongRejection(this::publish)
                .schedulers(runtime::newScheduler)
                .recentOutcomes(Caffeine.newBuilder()
                        .maximumSize(RECENT_OUTCOMES)
                        .executor(Runnable::run)
                        .<Long, Integer>build()
                        .asMap())
                .callers(
                        new SpringCallers(frameworks, keys, source.scanned(), source.written(), Reactive::isEventLoop));
        // A source that reads SQL has been given the format already, and fits it to its columns.
        if (settings.text(GuardProperties::keySource).isPresent() && settings.keyFormat() != FormatChoice.AUTO) {
            builder.keyFormat(settings.keyFormat().withoutDatabase());
        }
        if (source.catchUp() != null) {
            builder.catchUp(source.catchUp().get(), settings.catchUpEvery());
        }
        return builder;
    }

    private void publish(String guard, @Nullable String method, List<Object> keys) {
        events.publishEvent(new WrongRejectionEvent(guard, method, keys));
    }
}
