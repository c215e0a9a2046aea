package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.spring.internal.access.Frameworks;
import dev.bloomguard.spring.internal.access.MappedKeys;
import dev.bloomguard.spring.internal.access.WatchedKeys;
import dev.bloomguard.spring.internal.jdbc.FormatChoice;
import dev.bloomguard.spring.internal.jdbc.JdbcCatchUp;
import dev.bloomguard.spring.internal.jdbc.JdbcKeySource;
import dev.bloomguard.spring.internal.properties.BloomGuardProperties;
import dev.bloomguard.spring.internal.properties.GuardProperties;
import dev.bloomguard.spring.internal.properties.SharingKind;
import dev.bloomguard.spring.internal.registry.GuardFactory;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.StringUtils;

/** Builds guards from the properties and the beans that they name. */
final class ConfiguredGuards implements GuardFactory {

    private final BloomGuardProperties properties;
    private final ConfigurableListableBeanFactory beans;
    private final SharingChoice sharing;
    private final Frameworks frameworks;

    ConfiguredGuards(BloomGuardProperties properties, ConfigurableListableBeanFactory beans, Frameworks frameworks) {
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
        this.beans = beans;
        this.frameworks = frameworks;
        this.sharing = new SharingChoice(properties, beans);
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
        return properties.sharingOf(name) != SharingKind.DATABASE;
    }

    private GuardSettings settings(String name) {
        return new GuardSettings(name, properties.guards().get(name), properties.defaults());
    }

    @Override
    public RegisteredGuard create(String name, @Nullable MappedKeys inferred) {
        GuardSettings settings = settings(name);
        Optional<String> query = settings.text(GuardProperties::query);
        Optional<String> bean = settings.text(GuardProperties::keySource);
        if (Stream.of(query, bean, settings.text(GuardProperties::entity))
                        .filter(Optional::isPresent)
                        .count()
                > 1) {
            throw settings.invalid(
                    "The guard has more than one source. Keep one of query, entity and key-source.", null);
        }
        MappedKeys entity = entity(settings).orElse(inferred);
        BloomGuard.Builder builder = settings.builder();
        KeySource source;
        if (query.isPresent()) {
            source = new JdbcKeySource(name, dataSource(settings, entity), query.get(), settings.keyFormat());
        } else if (bean.isPresent()) {
            source = bean(settings, "key-source", bean.get(), KeySource.class);
            if (settings.keyFormat() != FormatChoice.AUTO) {
                builder.keyFormat(settings.keyFormat().withoutDatabase());
            }
        } else if (entity != null) {
            source = entity.source(settings.keyFormat(), ownDataSource(settings));
        } else {
            throw settings.invalid(
                    "The guard has no source. Set query (as in \"select id from users\"), or entity and attribute, or"
                            + " key-source. If it is meant to be an inferred guard, check the spelling of its name.",
                    null);
        }
        Optional<Supplier<KeySource>> catchUp = settings.text(it -> it.catchUp().query())
                .map(recent -> () -> new JdbcCatchUp(name, dataSource(settings, entity), recent, settings.overlap()));
        catchUp.ifPresent(recent -> builder.catchUp(recent.get(), settings.catchUpEvery()));
        Callable<?> check = () -> {
            if (catchUp.isPresent()) {
                // A catch-up's first run reads no keys. This one is a spare, so the guard's keeps its place.
                catchUp.get().get().forEach(key -> {});
            }
            return source.keyFormat();
        };
        // A KeySource bean may read any of the databases.
        DataSource scanned = bean.isEmpty() ? dataSource(settings, entity) : null;
        DataSource written =
                scanned != null && entity != null && entity.dataSource() != null ? entity.dataSource() : scanned;
        sharing.apply(builder, name, scanned);
        if (entity != null) {
            entity.beforeBuild();
        }
        List<WatchedKeys> watched = !learnsWrites(name)
                ? List.of()
                : frameworks.watch(name, entity, query.orElse(entity != null ? entity.query() : null), written);
        try {
            return new RegisteredGuard(
                    builder.keys(source).build(), check, written, settings.warmUp(), watched, frameworks);
        } catch (IllegalArgumentException invalid) {
            throw settings.invalid(String.valueOf(invalid.getMessage()), null);
        }
    }

    private Optional<MappedKeys> entity(GuardSettings settings) {
        Optional<String> entity = settings.text(GuardProperties::entity);
        Optional<String> attribute = settings.text(GuardProperties::attribute);
        if (entity.isEmpty() && attribute.isEmpty()) {
            return Optional.empty();
        }
        if (entity.isEmpty() || attribute.isEmpty()) {
            throw settings.invalid("entity and attribute go together. Set both, or neither.", null);
        }
        try {
            return Optional.of(frameworks.attribute(settings.name(), entity.get(), attribute.get()));
        } catch (IllegalArgumentException refused) {
            throw settings.invalid(String.valueOf(refused.getMessage()), refused.getCause());
        }
    }

    /** The default for all guards is meant for their queries. It does not say where an entity is stored. */
    private @Nullable DataSource ownDataSource(GuardSettings settings) {
        GuardProperties own = settings.own();
        return own != null && StringUtils.hasText(own.dataSource()) ? dataSource(settings, null) : null;
    }

    private DataSource dataSource(GuardSettings settings, @Nullable MappedKeys entity) {
        Optional<String> named = settings.text(GuardProperties::dataSource);
        if (named.isPresent()) {
            return bean(settings, "data-source", named.get(), DataSource.class);
        }
        DataSource primary = entity != null
                ? entity.dataSource()
                : beans.getBeanProvider(DataSource.class).getIfUnique();
        if (primary == null) {
            throw settings.invalid(
                    "The query has no primary DataSource to run on. Set data-source. " + choices(DataSource.class),
                    null);
        }
        return primary;
    }

    private <T> T bean(GuardSettings settings, String property, String name, Class<T> type) {
        if (!beans.containsBean(name) || !beans.isTypeMatch(name, type)) {
            throw settings.invalid(
                    property + " names '" + name + "', which is not a " + type.getSimpleName() + " bean. "
                            + choices(type),
                    null);
        }
        return beans.getBean(name, type);
    }

    private String choices(Class<?> type) {
        String[] names = BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type);
        return names.length == 0
                ? "Define a " + type.getSimpleName() + " bean first."
                : "Use one of " + Arrays.toString(names) + ".";
    }
}
