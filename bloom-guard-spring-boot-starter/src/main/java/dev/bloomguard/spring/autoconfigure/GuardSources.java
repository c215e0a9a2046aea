package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.KeySource;
import dev.bloomguard.spring.internal.mapping.Frameworks;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.properties.GuardProperties;
import dev.bloomguard.spring.internal.source.JdbcCatchUp;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.StringUtils;

/** Finds a guard's source from its settings and the beans that they name. */
record GuardSources(ListableBeanFactory beans, Frameworks frameworks) {

    GuardSource of(GuardSettings settings, @Nullable MappedKeys inferred) {
        Optional<String> query = settings.text(GuardProperties::query);
        Optional<String> bean = settings.text(GuardProperties::keySource);
        Optional<String> entityName = settings.text(GuardProperties::entity);
        if (Stream.of(query, bean, entityName).filter(Optional::isPresent).count() > 1) {
            throw settings.invalid(
                    "The guard has more than one source. Keep one of query, entity and key-source.", null);
        }
        MappedKeys entity = entity(settings).orElse(inferred);
        String sql = query.orElse(entity != null ? entity.query() : null);
        if (bean.isPresent()) {
            KeySource keys = bean(settings, "key-source", bean.get(), KeySource.class);
            return new GuardSource(keys, entity, sql, null, null, catchUp(settings, entity));
        }
        KeySource keys;
        DataSource scanned;
        if (query.isPresent()) {
            scanned = dataSource(settings, entity);
            JdbcKeySource rows = new JdbcKeySource(settings.name(), scanned, query.get(), settings.keyFormat());
            keys = settings.text(GuardProperties::dataSource).isPresent() ? rows.onNamedDataSource() : rows;
        } else if (entity != null) {
            DataSource named = namedDataSource(settings, entity);
            keys = entity.source(settings.keyFormat(), named);
            sql = keys instanceof JdbcKeySource table ? table.scanQuery() : sql;
            scanned = named != null ? named : entity.dataSource();
        } else {
            throw settings.invalid(
                    "The guard has no source. Set query (as in \"select id from users\"), or entity and attribute, or"
                            + " key-source. If it is meant to be an inferred guard, check the spelling of its name.",
                    null);
        }
        DataSource written = entity != null ? entity.dataSource() : scanned;
        return new GuardSource(keys, entity, sql, scanned, written, catchUp(settings, entity));
    }

    private @Nullable Supplier<KeySource> catchUp(GuardSettings settings, @Nullable MappedKeys entity) {
        String recent = settings.text(it -> it.catchUp().query()).orElse(null);
        if (recent == null) {
            return null;
        }
        DataSource database = dataSource(settings, entity);
        return () -> new JdbcCatchUp(settings.name(), database, recent, settings.overlap());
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

    private @Nullable DataSource namedDataSource(GuardSettings settings, MappedKeys keys) {
        GuardProperties own = settings.own();
        boolean named = keys.takesDefaultDataSource()
                ? settings.text(GuardProperties::dataSource).isPresent()
                : own != null && StringUtils.hasText(own.dataSource());
        return named ? dataSource(settings, null) : null;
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

    /**
     * Where one guard's keys come from.
     *
     * @param mapped the entity's attribute, if the guard has one, even when its keys are read in another way
     * @param query the SQL that selects the keys, unless only a {@code KeySource} bean knows them
     * @param scanned where the keys are read; null for a {@code KeySource} bean, which may read anything
     * @param written where the application writes the rows, which differs if {@code data-source} names a pool for scans
     * @param catchUp makes a new catch-up each time
     */
    record GuardSource(
            KeySource keys,
            @Nullable MappedKeys mapped,
            @Nullable String query,
            @Nullable DataSource scanned,
            @Nullable DataSource written,
            @Nullable Supplier<KeySource> catchUp) {}
}
