package dev.bloomguard.spring.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.testservers.Database;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** A connection to a database of its own. Sources get other connections. */
final class Console implements AutoCloseable {

    final Database database;
    final DataSource dataSource;
    final SingleConnectionDataSource connection;
    final JdbcTemplate jdbc;

    Console(Database database) {
        this.database = database;
        dataSource = new DriverManagerDataSource(database.url(), database.user(), database.password());
        connection = new SingleConnectionDataSource(database.url(), database.user(), database.password(), true);
        jdbc = new JdbcTemplate(connection);
    }

    void run(String... statements) {
        Arrays.stream(statements).forEach(jdbc::execute);
    }

    JdbcKeySource source(String query) {
        return source(query, FormatChoice.AUTO);
    }

    JdbcKeySource source(String query, FormatChoice choice) {
        return new JdbcKeySource("users", dataSource, query, choice);
    }

    /** Whether the query finds a row. A value that the server refuses finds none. */
    boolean finds(String query, Object... parameters) {
        try {
            return !jdbc.queryForList(query, parameters).isEmpty();
        } catch (DataAccessException refused) {
            return false;
        }
    }

    static BloomGuard warm(JdbcKeySource source) {
        BloomGuard guard =
                BloomGuard.builder("users").keys(source).errorRate(1e-6).build();
        guard.rebuild().join();
        assertThat(guard.status().reason()).isEqualTo("rejecting");
        return guard;
    }

    static List<Object> keysOf(KeySource source) throws Exception {
        List<Object> keys = new ArrayList<>();
        source.forEach(keys::add);
        return keys;
    }

    @Override
    public void close() {
        connection.destroy();
    }
}
