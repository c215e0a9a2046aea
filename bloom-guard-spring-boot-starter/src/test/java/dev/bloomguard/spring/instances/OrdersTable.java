package dev.bloomguard.spring.instances;

import static org.awaitility.Awaitility.await;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The table {@code orders} in a new PostgreSQL database, and a connection to it that no guard knows of. */
record OrdersTable(Database database, SingleConnectionDataSource connection) implements AutoCloseable {

    static OrdersTable create() {
        Database database = Postgres.shared().newDatabase();
        OrdersTable table = new OrdersTable(
                database, new SingleConnectionDataSource(database.url(), database.user(), database.password(), true));
        table.console().execute("create table orders (id bigint primary key)");
        return table;
    }

    static void eventually(Callable<Boolean> condition) {
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(2))
                .until(condition);
    }

    JdbcTemplate console() {
        return new JdbcTemplate(connection);
    }

    void insert(long id) {
        console().update("insert into orders values (?)", id);
    }

    @Override
    public void close() {
        connection.destroy();
    }
}
