package com.example.links;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Each module below compiles this test against its own {@code Links}. */
class OneAnnotationTest {
    private static JdbcTemplate outsider;
    private static ConfigurableApplicationContext context;
    private static Links links;

    @BeforeAll
    static void start() {
        Database database = Postgres.shared().newDatabase();
        outsider = new JdbcTemplate(new DriverManagerDataSource(database.url(), database.user(), database.password()));
        outsider.execute("create table link (id bigserial, code varchar(40) primary key, url text)");
        outsider.execute("insert into link (code, url) values ('old', 'old page')");
        context = SpringApplication.run(
                LinksApplication.class,
                "--spring.datasource.driver-class-name=" + CountingDriver.class.getName(),
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=" + database.user(),
                "--spring.datasource.password=" + database.password());
        links = context.getBean(Links.class);
    }

    @AfterAll
    static void stop() {
        if (context != null) {
            context.close();
        }
    }

    @Test
    void anExistingRowIsFoundByTheMethod() {
        int before = CountingDriver.QUERIES.get();

        assertThat(links.urlOf("old")).contains("old page");
        assertThat(CountingDriver.QUERIES).hasValue(before + 1);
    }

    @Test
    void aRowFromOutsideIsFoundAtOnce() {
        String code = awaitRejection();

        outsider.update("insert into link (code, url) values (?, 'new page')", code);

        assertThat(links.urlOf(code)).contains("new page");
    }

    @Test
    void aTransactionFindsItsOwnUncommittedRow() {
        String code = awaitRejection();

        new TransactionTemplate(context.getBean(PlatformTransactionManager.class)).executeWithoutResult(transaction -> {
            links.add(code, "own page");
            assertThat(outsider.queryForList("select 1 from link where code = ?", code))
                    .isEmpty();
            assertThat(links.urlOf(code)).contains("own page");
        });
    }

    @Test
    void atMostTwoPercentOfAFloodReachTheMethod() {
        ExecutorService callers = Executors.newFixedThreadPool(32);
        try {
            eventually(() -> {
                List<Callable<Optional<String>>> flood = Stream.<Callable<Optional<String>>>generate(
                                () -> () -> links.urlOf(UUID.randomUUID().toString()))
                        .limit(3_000)
                        .toList();
                CountingDriver.QUERIES.set(0);
                for (Future<Optional<String>> url : callers.invokeAll(flood)) {
                    assertThat(url.get()).isEmpty();
                }
                assertThat(CountingDriver.QUERIES).hasValueLessThanOrEqualTo(60);
            });
        } finally {
            callers.shutdown();
        }
    }

    /** Returns a code that has just been kept from the method. The first few are audited. */
    private static String awaitRejection() {
        String[] code = new String[1];
        eventually(() -> {
            code[0] = UUID.randomUUID().toString();
            int before = CountingDriver.QUERIES.get();
            assertThat(links.urlOf(code[0])).isEmpty();
            assertThat(CountingDriver.QUERIES)
                    .as(context.getBean(BloomGuards.class)
                            .get("link-code")
                            .status()
                            .reason())
                    .hasValue(before);
        });
        return code[0];
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(assertion);
    }
}
