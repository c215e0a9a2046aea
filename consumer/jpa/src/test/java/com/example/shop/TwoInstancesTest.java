package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.MethodOrderer.OrderAnnotation;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import org.hibernate.SessionFactory;
import org.hibernate.StatelessSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.core.task.AsyncTaskExecutor;

/** An ordinary instance and one with lazy beans and virtual threads share a database and Redis. */
@TestMethodOrder(OrderAnnotation.class)
class TwoInstancesTest {

    private static RedisServer redis;
    private static Set<Thread> earlierThreads;
    private static Shop plain;
    private static Shop lazy;

    @BeforeAll
    static void start() {
        Database database = Postgres.shared().newDatabase();
        redis = RedisServer.start();
        earlierThreads = Thread.getAllStackTraces().keySet();
        plain = new Shop(Shop.on(database, redis).run());
        lazy = new Shop(Shop.on(database, redis)
                .run("--spring.main.lazy-initialization=true", "--spring.threads.virtual.enabled=true"));
    }

    @AfterAll
    static void stop() {
        for (Shop shop : new Shop[] {lazy, plain}) {
            if (shop != null) {
                shop.close();
            }
        }
        if (redis != null) {
            redis.close();
        }
    }

    @Test
    @Order(1)
    void aLazyInstanceSharesItsRowsBeforeItUsesItsRepository() {
        plain.assertRejects();
        try (EntityManager entities =
                lazy.context().getBean(EntityManagerFactory.class).createEntityManager()) {
            entities.getTransaction().begin();
            entities.persist(new Product("early"));
            entities.getTransaction().commit();
        }

        plain.assertFinds("early");
    }

    @Test
    @Order(2)
    void eachFindsTheOthersNewRowAtOnce() {
        lazy.assertRejects();
        plain.assertRejects();

        plain.products().save(new Product("from-plain"));
        lazy.assertFinds("from-plain");
        lazy.products().save(new Product("from-lazy"));
        plain.assertFinds("from-lazy");
    }

    @Test
    @Order(3)
    void aStatelessSessionSharesItsRows() {
        lazy.assertRejects();
        try (StatelessSession session = plain.context()
                .getBean(EntityManagerFactory.class)
                .unwrap(SessionFactory.class)
                .openStatelessSession()) {
            session.getTransaction().begin();
            session.insert(new Product("stateless"));
            session.getTransaction().commit();
        }

        lazy.assertFinds("stateless");
    }

    @Test
    @Order(4)
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadsWriteAndRead() throws Exception {
        AsyncTaskExecutor executor = lazy.context().getBean("applicationTaskExecutor", AsyncTaskExecutor.class);
        List<Future<?>> tasks = new ArrayList<>();
        tasks.add(executor.submit(lazy::assertRejects));
        tasks.get(0).get();
        for (int i = 0; i < 100; i++) {
            String sku = "virtual-" + i;
            tasks.add(executor.submit(() -> {
                assertThat(Thread.currentThread().toString()).startsWith("VirtualThread");
                lazy.products().save(new Product(sku));
                plain.assertFinds(sku);
            }));
        }
        for (Future<?> task : tasks) {
            task.get();
        }
    }

    @Test
    @Order(5)
    void closingLeavesNoThreadBehind() {
        assertThat(newThreads()).anyMatch(name -> name.contains("bloom-guard"));

        lazy.close();
        plain.close();

        await().pollInSameThread()
                .atMost(Shop.PATIENCE)
                .untilAsserted(() -> assertThat(newThreads()).isEmpty());
    }

    private static List<String> newThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !earlierThreads.contains(thread))
                .map(Thread::getName)
                // The JDK and the PostgreSQL driver keep these for the whole process.
                .filter(name ->
                        !name.matches("ForkJoinPool.*|CompletableFuture.*|VirtualThread-.*|.*Poller|Cleaner-.*"))
                .toList();
    }
}
