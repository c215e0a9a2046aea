package dev.bloomguard.dataaccess;

import static dev.bloomguard.dataaccess.OrdinaryApplicationTest.flood;
import static org.assertj.core.api.Assertions.assertThat;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.wall.WallFilter;
import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.dataaccess.OrdinaryApplicationTest.Library;
import dev.bloomguard.dataaccess.OrdinaryApplicationTest.Warnings;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.testservers.Database;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.Id;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.Properties;
import java.util.UUID;
import java.util.function.IntPredicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Druid with its firewall and its statistics, both of which parse every statement. */
class DruidTest {
    private static final int FLOOD = 2_000;
    private static final LocalDate DAY = LocalDate.of(2024, 3, 1);

    enum Stage {
        OPEN,
        CLOSED
    }

    @Entity(name = "Ticket")
    static class Ticket {
        @Id
        Long id = 1L;

        String code = "code-1";
        LocalDate due = DAY;

        @Enumerated(EnumType.STRING)
        Stage stage = Stage.OPEN;
    }

    interface Tickets extends JpaRepository<Ticket, Long> {
        @BloomGuarded
        boolean existsByCode(String code);

        @Override
        @BloomGuarded
        boolean existsById(Long id);

        @BloomGuarded
        boolean existsByDue(LocalDate due);

        @BloomGuarded
        boolean existsByStage(Stage stage);
    }

    static class Pool {
        @Bean
        DruidDataSource dataSource(
                @Value("${spring.datasource.url}") String url,
                @Value("${spring.datasource.username}") String user,
                @Value("${spring.datasource.password}") String password)
                throws SQLException {
            Properties statistics = new Properties();
            statistics.setProperty("druid.stat.mergeSql", "true");
            DruidDataSource pool = new DruidDataSource();
            pool.setUrl(url);
            pool.setUsername(user);
            pool.setPassword(password);
            pool.setValidationQuery("select 1");
            pool.setInitialSize(pool.getMaxActive());
            pool.setFilters("stat,wall");
            pool.setConnectProperties(statistics);
            return pool;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "MYSQL, auto, true",
        "MYSQL, none, true",
        "MYSQL, none, false",
        "POSTGRESQL, auto, true",
        "POSTGRESQL, none, true",
    })
    void floodIsStoppedAndThePoolRefusesDiscardsAndLogsNothing(Server server, String sharing, boolean asOwner) {
        Database database = server.newDatabase();
        sql(database)
                .execute("create table ticket (id bigint primary key, code varchar(20) unique, due date unique,"
                        + " stage varchar(20), changed timestamp default current_timestamp)");
        // An application resets its loggers when it starts. The rebuilds repeat the statements of the start-up.
        try (JpaApp app = JpaApp.start(
                        asOwner ? ownerOf(server, database) : database,
                        List.of(Ticket.class, Tickets.class, Library.class, Pool.class),
                        "spring.jpa.hibernate.ddl-auto=none",
                        "bloom-guard.sharing=" + sharing,
                        "bloom-guard.guards.changes.query=select code, id from ticket",
                        sharing.equals("none")
                                ? "bloom-guard.guards.changes.catch-up.query=select code, id, changed from ticket where changed >= ?"
                                : "unused=");
                Warnings warnings = new Warnings("com.alibaba.druid")) {
            Tickets tickets = app.bean(Tickets.class);
            tickets.save(new Ticket());
            for (String guard : List.of("ticket-code", "ticket-id", "ticket-due", "ticket-stage", "changes")) {
                app.guard(guard).rebuild().join();
                assertThat(app.guard(guard).status().reason()).isEqualTo("rejecting");
            }

            assertStopped(app, i -> tickets.existsByCode("code-" + i));
            assertStopped(app, i -> tickets.existsById((long) i));
            assertStopped(app, i -> tickets.existsByDue(DAY.plusDays(i - 1)));
            assertStopped(
                    app, i -> app.bean(Library.class).read(() -> tickets.existsByCode(i == 1 ? "code-1" : "x" + i)));
            assertThat(tickets.existsByStage(Stage.OPEN)).isTrue();
            app.awaitRejection(() -> tickets.existsByStage(Stage.CLOSED));

            DruidDataSource pool = app.bean(DruidDataSource.class);
            WallFilter wall = (WallFilter) pool.getProxyFilters().get(1);
            assertThat(wall.getProvider().getBlackList()).isEmpty();
            assertThat(wall.getViolationCount()).isZero();
            assertThat(pool.getErrorCount()).isZero();
            assertThat(pool.getDiscardCount()).isZero();
            assertThat(warnings.lines).isEmpty();
            assertThat(app.guard("ticket-code").status().confirmed() > 0).isEqualTo(sharing.equals("auto"));
        }
    }

    @ParameterizedTest
    @CsvSource({"MYSQL", "POSTGRESQL"})
    void keyLogIsReadThroughTheFirewall(Server server) {
        Database database = server.newDatabase();
        sql(database)
                .execute(
                        "create table ticket (id bigint primary key, code varchar(20) unique, due date, stage varchar(20))");
        Database owner = ownerOf(server, database);
        // The firewall refuses the script, as it does any migration with a trigger.
        JpaApp.start(
                        owner,
                        List.of(Ticket.class, Tickets.class),
                        "spring.jpa.hibernate.ddl-auto=none",
                        "bloom-guard.sharing=log",
                        "bloom-guard.defaults.log.install=true")
                .close();
        try (JpaApp app = JpaApp.start(
                owner,
                List.of(Ticket.class, Tickets.class, Pool.class),
                "spring.jpa.hibernate.ddl-auto=none",
                "bloom-guard.sharing=auto")) {
            Tickets tickets = app.bean(Tickets.class);
            sql(database).execute("insert into ticket (id, code) values (1, 'code-1')");

            assertStopped(app, i -> tickets.existsByCode("code-" + i));

            DruidDataSource pool = app.bean(DruidDataSource.class);
            WallFilter wall = (WallFilter) pool.getProxyFilters().get(1);
            assertThat(wall.getProvider().getBlackList()).isEmpty();
            assertThat(app.guard("ticket-code").status().reason()).isEqualTo("rejecting");
            assertThat(app.guard("ticket-code").status().rejected()).isGreaterThan(FLOOD / 2);
            assertThat(wall.getViolationCount() + pool.getErrorCount() + pool.getDiscardCount())
                    .isZero();
        }
    }

    private static void assertStopped(JpaApp app, IntPredicate exists) {
        app.awaitRejection(() -> exists.test(-1));
        long before = app.hibernate().getStatistics().getPrepareStatementCount();
        flood(16, FLOOD, i -> assertThat(exists.test(i)).isEqualTo(i == 1));
        assertThat(app.hibernate().getStatistics().getPrepareStatementCount() - before)
                .isLessThanOrEqualTo(FLOOD / 50);
    }

    /** A user with rights on this database, and on nothing else. */
    private static Database ownerOf(Server server, Database database) {
        String user = "u" + UUID.randomUUID().toString().substring(0, 8);
        String name = database.url().substring(database.url().lastIndexOf('/') + 1);
        List<String> statements = server == Server.MYSQL
                ? List.of("create user %1$s identified by 'secret'", "grant all on %2$s.* to %1$s")
                : List.of(
                        "create role %1$s login password 'secret'",
                        "alter database %2$s owner to %1$s", "alter table ticket owner to %1$s");
        statements.forEach(statement -> sql(database).execute(statement.formatted(user, name)));
        return new Database(database.url(), user, "secret");
    }

    private static JdbcTemplate sql(Database database) {
        return new JdbcTemplate(new DriverManagerDataSource(database.url(), database.user(), database.password()));
    }
}
