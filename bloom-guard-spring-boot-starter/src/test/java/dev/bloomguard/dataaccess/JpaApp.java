package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.MariaDb;
import dev.bloomguard.testservers.MySql;
import dev.bloomguard.testservers.Postgres;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.hibernate.SessionFactory;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan.Filter;
import org.springframework.context.annotation.FilterType;
import org.springframework.core.type.classreading.MetadataReader;
import org.springframework.core.type.classreading.MetadataReaderFactory;
import org.springframework.core.type.filter.TypeFilter;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A Boot application of just the given entities, repositories and beans. The audit is off, so it hides no mistake. */
record JpaApp(ConfigurableApplicationContext context) implements AutoCloseable {

    private static final ThreadLocal<List<Class<?>>> STARTING = new ThreadLocal<>();

    enum Server {
        H2,
        POSTGRESQL,
        MARIADB,
        MYSQL;

        Database newDatabase() {
            return switch (this) {
                case H2 -> new Database("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1", "sa", "");
                case POSTGRESQL -> Postgres.shared().newDatabase();
                case MARIADB -> MariaDb.shared().newDatabase();
                case MYSQL -> MySql.shared().newDatabase();
            };
        }
    }

    static JpaApp start(List<Class<?>> types, String... properties) {
        return start(Server.H2.newDatabase(), types, properties);
    }

    static JpaApp start(Database database, List<Class<?>> types, String... properties) {
        return start(Setup.class, database, types, properties);
    }

    /** @param setup the class that enables auto-configuration, and so may leave JPA out */
    static JpaApp start(Class<?> setup, Database database, List<Class<?>> types, String... properties) {
        List<Class<?>> sources = new ArrayList<>(List.of(setup));
        types.stream()
                .filter(type -> !type.isInterface() && !type.isAnnotationPresent(Entity.class))
                .forEach(sources::add);
        STARTING.set(types);
        try {
            return new JpaApp(new SpringApplicationBuilder(sources.toArray(Class<?>[]::new))
                    .web(WebApplicationType.NONE)
                    .properties(
                            "spring.main.banner-mode=off",
                            "logging.level.root=off",
                            "spring.datasource.url=" + database.url(),
                            "spring.datasource.username=" + database.user(),
                            "spring.datasource.password=" + database.password(),
                            "spring.datasource.hikari.minimum-idle=1",
                            "spring.data.jdbc.repositories.enabled=false",
                            "spring.jpa.hibernate.ddl-auto=create",
                            "spring.jpa.properties.hibernate.generate_statistics=true",
                            "bloom-guard.sharing=none",
                            "bloom-guard.defaults.error-rate=0.000001",
                            "bloom-guard.defaults.audit.one-in=0")
                    .properties(properties)
                    .run());
        } finally {
            STARTING.remove();
        }
    }

    /** The entities and repositories that are declared in a test. */
    static List<Class<?>> nestedIn(Class<?> test) {
        return Arrays.stream(test.getDeclaredClasses())
                .filter(type -> type.isInterface() || type.isAnnotationPresent(Entity.class))
                .toList();
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    BloomGuard guard(String name) {
        return bean(BloomGuards.class).get(name);
    }

    SessionFactory hibernate() {
        return bean(EntityManagerFactory.class).unwrap(SessionFactory.class);
    }

    JdbcTemplate sql() {
        return new JdbcTemplate(bean(DataSource.class));
    }

    TransactionTemplate transaction() {
        return new TransactionTemplate(bean(PlatformTransactionManager.class));
    }

    EntityManager entities() {
        return SharedEntityManagerCreator.createSharedEntityManager(bean(EntityManagerFactory.class));
    }

    void inTransaction(Consumer<EntityManager> work) {
        transaction().executeWithoutResult(status -> work.accept(entities()));
    }

    void persist(Object... entities) {
        inTransaction(manager -> Arrays.stream(entities).forEach(manager::persist));
    }

    /** Runs a lookup that must not reach the database. */
    <T> T withoutSql(Supplier<T> lookup) {
        long before = hibernate().getStatistics().getPrepareStatementCount();
        T result = lookup.get();
        assertThat(hibernate().getStatistics().getPrepareStatementCount())
                .as("statements")
                .isEqualTo(before);
        return result;
    }

    /** Repeats the lookup of an absent key until it is answered without Hibernate. A slow confirmation passes its key. */
    void awaitRejection(BooleanSupplier exists) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(
                        () -> assertThat(withoutSql(exists::getAsBoolean)).isFalse());
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration
    @EnableJpaRepositories(
            considerNestedRepositories = true,
            namedQueriesLocation = "classpath:dev/bloomguard/dataaccess/named-queries.properties",
            includeFilters = @Filter(type = FilterType.CUSTOM, classes = Chosen.class))
    static class Setup {

        @Bean
        PersistenceManagedTypes entities() {
            return PersistenceManagedTypes.of(STARTING.get().stream()
                    .filter(type -> type.isAnnotationPresent(Entity.class))
                    .map(Class::getName)
                    .toArray(String[]::new));
        }
    }

    static class Chosen implements TypeFilter {

        @Override
        public boolean match(MetadataReader type, MetadataReaderFactory readers) {
            return STARTING.get().stream()
                    .anyMatch(chosen ->
                            chosen.getName().equals(type.getClassMetadata().getClassName()));
        }
    }
}
