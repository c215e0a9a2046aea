package dev.bloomguard.benchmarks.setup;

import dev.bloomguard.testservers.Database;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.data.jpa.JpaRepositoriesAutoConfiguration;
import org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** A database with many small tables, and applications that guard them. */
public final class ManyGuards {

    public static final int TABLES = 50;

    private static final int ROWS = 1_000;

    @EnableAutoConfiguration(exclude = {HibernateJpaAutoConfiguration.class, JpaRepositoriesAutoConfiguration.class})
    static class Setup {}

    private ManyGuards() {}

    public static Database newDatabase(MeteredServer server) {
        Database database = server.newDatabase();
        JdbcTemplate console = server.console(database);
        String rows =
                IntStream.range(0, ROWS).mapToObj(row -> "('" + row + "')").collect(Collectors.joining(", "));
        for (int table = 0; table < TABLES; table++) {
            console.execute("create table codes_" + table + " (code varchar(40) primary key)");
            console.execute("insert into codes_" + table + " values " + rows);
        }
        return database;
    }

    /** Starts an application with a guard on each table. */
    public static ConfigurableApplicationContext start(Database database, Defence defence) {
        List<String> guards = IntStream.range(0, TABLES)
                .mapToObj(table -> "bloom-guard.guards.codes-" + table + ".query=select code from codes_" + table)
                .toList();
        return Boot.start(Setup.class, database, defence, null, guards);
    }
}
