package dev.bloomguard.benchmarks.lookups;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.benchmarks.setup.Boot;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.HandWrittenGuard;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.core.support.RepositoryFactoryBeanSupport;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** An ordinary Spring Data JPA application with a defence, and the ways in which a request reaches its repository. */
final class Application implements AutoCloseable {

    enum Outcome {
        FOUND,
        /** The repository ran its query, and found nothing. */
        MISSED,
        REJECTED
    }

    private static final long IDLE_COMPILER_MILLIS_A_SECOND = 100;
    private static final ThreadLocal<Boolean> QUERIED = ThreadLocal.withInitial(() -> false);

    private final ConfigurableApplicationContext context;
    private final EntityManagerFactory entityManagers;
    private final Items items;
    private final Accounts accounts;
    private final Catalogue catalogue;
    private @Nullable HandWrittenGuard handWritten;

    /** @param database the table's, or the same through a relay */
    Application(ItemTable table, Database database, Defence defence, @Nullable RedisServer redis) {
        context = Boot.start(Setup.class, database, defence, redis, List.of());
        defence.awaitGuards(context);
        entityManagers = context.getBean(EntityManagerFactory.class);
        items = context.getBean(Items.class);
        accounts = context.getBean(Accounts.class);
        catalogue = context.getBean(Catalogue.class);
        if (defence == Defence.REDISSON) {
            handWritten = HandWrittenGuard.overRedisson(requireNonNull(redis).address(), table::keys);
            ((Advised) items).addAdvice(0, handWritten);
        }
    }

    Outcome repository(String sku) {
        return outcome(() -> items.findBySku(sku));
    }

    Outcome readOnlyService(String sku) {
        return outcome(() -> catalogue.find(sku));
    }

    Outcome guardedService(String sku) {
        return outcome(() -> catalogue.findGuarded(sku));
    }

    /** Binds an entity manager as {@code OpenEntityManagerInViewFilter} does. An earlier query makes it take a connection. */
    Outcome lateInView(Supplier<Outcome> lookup) {
        try (EntityManager entities = entityManagers.createEntityManager()) {
            TransactionSynchronizationManager.bindResource(entityManagers, new EntityManagerHolder(entities));
            try {
                var unused = accounts.readById(1).orElseThrow();
                return lookup.get();
            } finally {
                TransactionSynchronizationManager.unbindResource(entityManagers);
            }
        }
    }

    /**
     * Takes every route until the compiler has little left to do, or the time is up. It uses one thread, since a flood would
     * starve the compiler.
     */
    static void warmUp(ItemTable table, List<Application> applications, Duration longest) {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        for (long end = System.nanoTime() + longest.toNanos(); System.nanoTime() - end < 0; ) {
            long compiledMillis = compiler.getTotalCompilationTime();
            for (long start = System.nanoTime(); System.nanoTime() - start < 1e9; ) {
                for (Application application : applications) {
                    application.repository(table.absentKey());
                    application.guardedService(table.absentKey());
                    application.lateInView(() -> application.readOnlyService(table.absentKey()));
                }
            }
            if (compiler.getTotalCompilationTime() - compiledMillis < IDLE_COMPILER_MILLIS_A_SECOND) {
                return;
            }
        }
    }

    private static Outcome outcome(Supplier<Optional<Item>> lookup) {
        QUERIED.set(false);
        return lookup.get().isPresent() ? Outcome.FOUND : QUERIED.get() ? Outcome.MISSED : Outcome.REJECTED;
    }

    @Override
    public void close() {
        context.close();
        if (handWritten != null) {
            handWritten.close();
        }
    }

    @Entity(name = "Item")
    static class Item {
        @Id
        long id;

        String sku = "";
    }

    @Entity(name = "Account")
    static class Account {
        @Id
        long id;
    }

    interface Items extends Repository<Item, Long> {
        @BloomGuarded
        Optional<Item> findBySku(String sku);

        Optional<Item> readBySku(String sku);
    }

    interface Accounts extends Repository<Account, Long> {
        Optional<Account> readById(long id);
    }

    static class Catalogue {
        private final Items items;

        Catalogue(Items items) {
            this.items = items;
        }

        @Transactional(readOnly = true)
        public Optional<Item> find(String sku) {
            return items.findBySku(sku);
        }

        @BloomGuarded(entity = Item.class, attribute = "sku")
        @Transactional(readOnly = true)
        public Optional<Item> findGuarded(String sku) {
            return items.readBySku(sku);
        }
    }

    @EnableAutoConfiguration
    @EnableJpaRepositories(considerNestedRepositories = true)
    static class Setup {

        @Bean
        Catalogue catalogue(Items items) {
            return new Catalogue(items);
        }

        /** Spring Data tells of each query method that it runs, so the guard is not asked what it let pass. */
        @Bean
        static BeanPostProcessor queryListener() {
            return new BeanPostProcessor() {
                @Override
                public Object postProcessBeforeInitialization(Object bean, String name) {
                    if (bean instanceof RepositoryFactoryBeanSupport<?, ?, ?> repository) {
                        repository.addRepositoryFactoryCustomizer(
                                factory -> factory.addInvocationListener(invocation -> QUERIED.set(true)));
                    }
                    return bean;
                }
            };
        }
    }
}
