package dev.bloomguard.sample.demo;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.bloomguard.sample.demo.Flood.Stage;
import java.sql.SQLException;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

class FloodHistoryTest {
    @AutoClose
    private final HikariDataSource database = new HikariDataSource();

    @BeforeEach
    void createTables() {
        database.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
        new ResourceDatabasePopulator(new ClassPathResource("schema.sql")).execute(database);
    }

    @Test
    void floodOfAKilledProcessIsInterruptedAndKeepsItsLastCounts() throws SQLException {
        FloodHistory killed = new FloodHistory(database, 8080);
        Flood flood = killed.begin(true, false, 5_000);
        killed.update(flood.at(Stage.RUNNING, 1_200, 12, 7));

        FloodHistory restarted = new FloodHistory(database, 8080);

        assertThat(restarted.all()).containsExactly(flood.at(Stage.INTERRUPTED, 1_200, 12, 7));
        assertThat(restarted.running()).isNull();
    }

    @Test
    void floodThatAnotherInstanceRunsIsNotCalledInterrupted() throws SQLException {
        new FloodHistory(database, 8080).begin(true, false, 5_000);

        assertThat(new FloodHistory(database, 8081).all()).isEmpty();
    }
}
