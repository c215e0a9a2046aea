package dev.bloomguard.dataaccess;

import static dev.bloomguard.dataaccess.OrdinaryApplicationTest.flood;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.dataaccess.OrdinaryApplicationTest.Book;
import dev.bloomguard.dataaccess.OrdinaryApplicationTest.Books;
import dev.bloomguard.dataaccess.OrdinaryApplicationTest.Library;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.spring.internal.actuate.GuardEndpoint;
import dev.bloomguard.testservers.Database;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.sql.DataSource;
import liquibase.integration.spring.SpringLiquibase;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The key log in an application as teams write it. */
class KeyLogApplicationTest {
    private static final int FLOOD = 2_000;

    private record Shop(JpaApp app, Database database) implements AutoCloseable {
        static Shop start(Server server, String... properties) {
            Database database = server.newDatabase();
            return new Shop(
                    JpaApp.start(
                            database,
                            List.of(Book.class, Books.class, Library.class),
                            Stream.concat(
                                            Stream.of(
                                                    "bloom-guard.sharing=auto",
                                                    "spring.datasource.hikari.minimum-idle=10"),
                                            Stream.of(properties))
                                    .toArray(String[]::new)),
                    database);
        }

        BloomGuard guard() {
            return app.guard("book-isbn");
        }

        Diagnosis diagnosis() {
            return ((GuardParts) guard()).diagnosis();
        }

        boolean has(String isbn) {
            return app.bean(Library.class).read(() -> app.bean(Books.class).existsByIsbn(isbn));
        }

        void insert(int id) {
            app.sql().update("insert into book (id, isbn) values (?, ?)", id, "isbn-" + id);
        }

        void awaitLog() {
            long before = guard().status().rejected();
            await().pollInSameThread()
                    .atMost(Duration.ofSeconds(60))
                    .until(() -> !has("absent") && guard().status().rejected() > before);
        }

        DataSource console() {
            return new DriverManagerDataSource(database.url(), database.user(), database.password());
        }

        @Override
        public void close() {
            app.close();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MYSQL", "MARIADB"})
    void migrationsInstallAndRemoveTheLogOfARunningApplication(Server server, @TempDir Path folder) throws Exception {
        try (Shop shop = Shop.start(server)) {
            BloomGuards guards = shop.app.bean(BloomGuards.class);
            assertThat(shop.diagnosis().way()).isEqualTo("confirms absent keys with the database");
            assertThat(shop.guard().status().reason()).isEqualTo("rejecting");
            Files.writeString(folder.resolve("V1__install.sql"), guards.logScript());
            Files.writeString(folder.resolve("V2__again.sql"), guards.logScript());
            Files.writeString(folder.resolve("V3__remove.sql"), guards.logRemovalScript());
            var flyway = Flyway.configure()
                    .dataSource(shop.console())
                    .locations("filesystem:" + folder)
                    .baselineVersion("0")
                    .baselineOnMigrate(true);

            liquibase(shop, folder.resolve("V1__install.sql"));
            shop.guard().rebuild().join();
            shop.awaitLog();
            long scans = shop.guard().status().scans();
            flyway.target("2").load().migrate();

            assertThat(shop.diagnosis().way()).contains("from the key log");
            long rejected = shop.guard().status().rejected();
            flood(16, FLOOD, i -> {
                if (i % 100 == 0) {
                    shop.insert(i);
                }
                assertThat(shop.has("isbn-" + i)).isEqualTo(i % 100 == 0);
            });
            assertThat(shop.guard().status().rejected() - rejected).isGreaterThan(FLOOD * 8 / 10);
            assertThat(shop.guard().status().scans()).isEqualTo(scans);

            flyway.target("3").load().migrate();
            liquibase(shop, folder.resolve("V3__remove.sql"));
            shop.insert(1);
            assertThat(shop.has("isbn-1")).isTrue();
            await().until(() ->
                    !shop.has("absent") && shop.diagnosis().way().equals("confirms absent keys with the database"));
            shop.app.awaitRejection(() -> shop.has("absent"));
            assertThat(shop.guard().status().reason()).isEqualTo("rejecting");
        }
    }

    private static void liquibase(Shop shop, Path script) throws Exception {
        SpringLiquibase liquibase = new SpringLiquibase();
        liquibase.setDataSource(shop.console());
        liquibase.setResourceLoader(new DefaultResourceLoader());
        liquibase.setChangeLog("file:" + script);
        liquibase.setAnalyticsEnabled(false);
        liquibase.afterPropertiesSet();
    }

    @Test
    void withALagNobodyWaitsYetTheApplicationFindsWhatItHasWritten() {
        try (Shop shop = Shop.start(
                Server.POSTGRESQL, "bloom-guard.defaults.log.install=true", "bloom-guard.defaults.log.lag=60000")) {
            shop.awaitLog();
            GuardEndpoint endpoint = new GuardEndpoint(shop.app.bean(BloomGuards.class), false);
            assertThat(endpoint.read("book-isbn", "log-script", null).getBody())
                    .asString()
                    .contains("create trigger", "isbn")
                    .doesNotContain("book-id");
            assertThat(endpoint.guard("book-isbn").getBody()).containsKeys("way", "logReads", "logBehindMillis");
            assertThat(endpoint.read("book-isbn", "log-removal-script", null).getBody())
                    .asString()
                    .contains("drop table");
            long waits = shop.diagnosis().confirmationWaits();
            long rejected = shop.guard().status().rejected();
            flood(4, FLOOD, i -> assertThat(shop.has("isbn-" + i)).isFalse());
            assertThat(shop.guard().status().rejected() - rejected).isEqualTo(FLOOD);
            assertThat(shop.diagnosis().confirmationWaits() - waits).isLessThan(10);

            AtomicBoolean foundAfterCommit = new AtomicBoolean();
            shop.app.transaction().executeWithoutResult(status -> {
                shop.insert(1);
                assertThat(shop.app.bean(Books.class).existsByIsbn("isbn-1")).isTrue();
                shop.insert(2);
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        foundAfterCommit.set(CompletableFuture.supplyAsync(() -> shop.has("isbn-2"))
                                .join());
                    }
                });
            });
            assertThat(foundAfterCommit).isTrue();
            shop.awaitLog();
        }
    }

    @Test
    void rowOfAnotherWriterIsFoundOnceTheLagHasPassed() {
        try (Shop shop = Shop.start(
                Server.MYSQL,
                "bloom-guard.sharing=log",
                "bloom-guard.defaults.log.install=true",
                "bloom-guard.defaults.log.lag=50",
                "bloom-guard.defaults.audit.one-in=1",
                "bloom-guard.defaults.audit.max-per-second=2")) {
            for (int id = 0; id < 10; id++) {
                shop.awaitLog();
                shop.insert(id);
                long lagEnds = System.nanoTime() + Duration.ofMillis(50).toNanos();
                while (System.nanoTime() < lagEnds) {
                    var unused = shop.has("isbn-" + id);
                }
                assertThat(shop.has("isbn-" + id)).isTrue();
            }
            assertThat(shop.guard().status().wrongRejections()).isZero();
            assertThat(shop.guard().status().careful()).isFalse();
        }
    }

    @Test
    void databaseWithoutALogConfirmsAndSaysSo() {
        try (Shop shop = Shop.start(Server.H2, "bloom-guard.sharing=log")) {
            shop.app.awaitRejection(() -> shop.app.bean(Books.class).existsByIsbn("absent"));
            assertThat(shop.guard().status().reason()).contains("needs PostgreSQL", "meanwhile the source confirms");
            assertThatThrownBy(shop.app.bean(BloomGuards.class)::logScript).hasMessageContaining("can serve no guard");
        }
        assertThatThrownBy(() -> Shop.start(Server.H2, "bloom-guard.defaults.log.lag=-1"))
                .hasStackTraceContaining("log.lag must be");
    }
}
