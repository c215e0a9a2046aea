package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.MariaDb;
import dev.bloomguard.testservers.Postgres;
import java.util.UUID;

/** A JDBC driver, with the server that it talks to. */
enum Driver {
    H2,
    POSTGRESQL,
    MARIADB,
    MYSQL;

    Database newDatabase() {
        return switch (this) {
            case H2 -> new Database("jdbc:h2:mem:" + UUID.randomUUID(), "sa", "");
            case POSTGRESQL -> Postgres.shared().newDatabase();
            case MARIADB -> MariaDb.shared().newDatabase();
            case MYSQL -> MariaDb.forMySqlDriver(MariaDb.shared().newDatabase());
        };
    }

    Console open() {
        return new Console(newDatabase());
    }
}
