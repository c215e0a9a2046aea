package dev.bloomguard.compatibility;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.MariaDb;
import dev.bloomguard.testservers.Postgres;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.h2.tools.Server;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The databases that the instances of {@link Shop} have in common. Each table starts with one row. */
final class ShopDatabases implements AutoCloseable {

    private final Server h2;
    private final Map<String, Database> databases;

    ShopDatabases() throws SQLException {
        // H2 reads this when it is first used. Without it, its server listens on every address.
        System.setProperty("h2.bindAddress", "127.0.0.1");
        h2 = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon").start();
        String h2Name = "mem:" + UUID.randomUUID();
        // A remote client may not create an H2 database, so a local one does.
        connect(new Database("jdbc:h2:" + h2Name + ";DB_CLOSE_DELAY=-1", "sa", ""))
                .getConnection()
                .close();
        databases = Map.of(
                "postgres", Postgres.shared().newDatabase(),
                "mariadb", MariaDb.shared().newDatabase(),
                "h2", new Database("jdbc:h2:tcp://127.0.0.1:" + h2.getPort() + "/" + h2Name, "sa", ""));

        for (Column column : Column.values()) {
            DataSource database = connect(databases.get(column.dataSource));
            column.create(database);
            column.insert(database, column.key(1));
        }
        JdbcTemplate postgres = new JdbcTemplate(connect(databases.get("postgres")));
        postgres.execute("create table product (id bigserial primary key, sku varchar(255) unique)");
        postgres.execute("insert into product (sku) values ('first')");
    }

    /** Returns the properties of the data sources, and of a guard for each column. */
    List<String> properties() {
        List<String> properties = new ArrayList<>();
        databases.forEach((name, database) -> properties.addAll(List.of(
                "shop." + name + ".jdbc-url=" + database.url(),
                "shop." + name + ".username=" + database.user(),
                "shop." + name + ".password=" + database.password(),
                "shop." + name + ".minimum-idle=1")));
        for (Column column : Column.values()) {
            properties.addAll(column.properties());
        }
        return properties;
    }

    @Override
    public void close() {
        h2.stop();
    }

    private static DataSource connect(Database database) {
        return new DriverManagerDataSource(database.url(), database.user(), database.password());
    }
}
