package com.example.bank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.util.ClassUtils;

class JdbcAloneTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jakarta.persistence.Entity",
                "org.hibernate.Session",
                "org.springframework.data.repository.Repository",
                "org.redisson.api.RedissonClient",
                "org.springframework.boot.actuate.endpoint.annotation.Endpoint",
                "io.micrometer.core.instrument.MeterRegistry",
                "org.aspectj.lang.JoinPoint",
                "reactor.core.publisher.Mono"
            })
    void theStarterBringsNoOptionalLibrary(String name) {
        assertThat(ClassUtils.isPresent(name, null)).isFalse();
    }

    @ParameterizedTest(name = "lazy: {0}")
    @ValueSource(booleans = {false, true})
    void eachGuardReadsItsOwnDataSource(boolean lazy) {
        try (ConfigurableApplicationContext context = start("--spring.main.lazy-initialization=" + lazy)) {
            assertGuarded(context.getBean(Accounts.class));
        }
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadsWriteAndRead() {
        try (ConfigurableApplicationContext context = start("--spring.threads.virtual.enabled=true")) {
            CompletableFuture.runAsync(
                            () -> assertGuarded(context.getBean(Accounts.class)), new VirtualThreadTaskExecutor())
                    .join();
        }
    }

    @Test
    void closingLeavesNoThreadBehind() {
        Set<Thread> earlier = Thread.getAllStackTraces().keySet();
        try (ConfigurableApplicationContext context = start()) {
            assertGuarded(context.getBean(Accounts.class));
            assertThat(threadsSince(earlier)).anyMatch(name -> name.contains("bloom-guard"));
        }

        await().pollInSameThread()
                .atMost(Duration.ofSeconds(20))
                .untilAsserted(() -> assertThat(threadsSince(earlier)).isEmpty());
    }

    private static ConfigurableApplicationContext start(String... arguments) {
        return SpringApplication.run(BankApplication.class, arguments);
    }

    private static void assertGuarded(Accounts accounts) {
        accounts.open(3, "new owner");
        assertThat(accounts.owner(1)).contains("current owner");
        assertThat(accounts.owner(3)).contains("new owner");
        assertThat(accounts.formerOwner(2)).contains("former owner");

        for (long id = 100; id < 200; id++) {
            assertThat(accounts.owner(id)).isEmpty();
            assertThat(accounts.formerOwner(id)).isEmpty();
        }
        // Besides the three rows, only the audit and false positives reach a database.
        assertThat(accounts.queries()).isBetween(3, 30);
    }

    private static List<String> threadsSince(Set<Thread> earlier) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !earlier.contains(thread))
                .map(Thread::getName)
                // The JDK keeps its timer for the whole process.
                .filter(name -> !name.matches("CompletableFutureDelayScheduler|ForkJoinPool.*"))
                .toList();
    }
}
