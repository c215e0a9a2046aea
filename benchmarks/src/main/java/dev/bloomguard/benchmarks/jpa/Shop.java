package dev.bloomguard.benchmarks.jpa;

import dev.bloomguard.testservers.Database;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** One application that writes stock, with a guard on its sku or without the starter's beans. */
final class Shop implements AutoCloseable {

    private static final AtomicLong SKUS = new AtomicLong();

    private final ConfigurableApplicationContext context;
    private final EntityManager entities;
    private final TransactionTemplate transaction;

    Shop(Database database, String... properties) {
        context = new SpringApplicationBuilder(Setup.class)
                .web(WebApplicationType.NONE)
                .properties(
                        // The sample's settings are on the class path too.
                        "spring.config.name=jpa-writes",
                        "spring.main.banner-mode=off",
                        "logging.level.root=error",
                        "spring.datasource.url=" + database.url(),
                        "spring.datasource.username=" + database.user(),
                        "spring.datasource.password=" + database.password(),
                        "spring.jpa.hibernate.ddl-auto=create",
                        "bloom-guard.guards.skus.entity=Stock",
                        "bloom-guard.guards.skus.attribute=sku",
                        "bloom-guard.guards.skus.expected-keys=2000000")
                .properties(properties)
                .run();
        entities = SharedEntityManagerCreator.createSharedEntityManager(context.getBean(EntityManagerFactory.class));
        transaction = new TransactionTemplate(context.getBean(PlatformTransactionManager.class));
        insert();
    }

    void insert() {
        Stock stock = new Stock();
        stock.sku = "SKU-" + SKUS.incrementAndGet();
        transaction.executeWithoutResult(status -> entities.persist(stock));
    }

    void update() {
        transaction.executeWithoutResult(status -> entities.find(Stock.class, 1L).amount++);
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration
    static class Setup {

        @Bean
        PersistenceManagedTypes entities() {
            return PersistenceManagedTypes.of(Stock.class.getName());
        }

        @Bean
        @ConditionalOnProperty("redis")
        RedissonClient redisson(Environment settings) {
            Config config = new Config();
            config.useSingleServer().setAddress(settings.getProperty("redis"));
            return Redisson.create(config);
        }
    }
}
