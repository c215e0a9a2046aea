package dev.bloomguard.benchmarks.lookups;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.benchmarks.setup.Callers;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.testservers.Database;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.springframework.jdbc.core.JdbcTemplate;

/** The table that the {@link Application} guards, in a database of its own, and the ways to reach it from outside. */
final class ItemTable {

    private static final int ROWS_IN_AN_INSERT = 5_000;

    /** With this added, all ids have as many digits, so that keys are in the order of their ids. */
    private static final int SEVEN_DIGITS = 1_000_000;

    final MeteredServer server;
    final Database database;

    private final int rows;
    private final String padding;
    private final JdbcTemplate console;
    private final JdbcTemplate writer;
    private final AtomicLong absentKeys = new AtomicLong();
    private long lastId;

    /** @param padding the characters by which a stored key is longer than "SKU-1000001", which make the index large */
    ItemTable(MeteredServer server, int rows, int padding) {
        this.server = server;
        this.rows = rows;
        this.padding = "-".repeat(padding);
        database = server.newDatabase();
        console = server.console(database);
        writer = server.console(database);
        console.execute("create table account (id bigint primary key)");
        console.execute("insert into account values (1)");
        console.execute(
                "create table item (id bigint primary key, sku varchar(200) not null, constraint by_sku unique (sku))");
        for (int stored = 0; stored < rows; stored += ROWS_IN_AN_INSERT) {
            insert(Math.min(ROWS_IN_AN_INSERT, rows - stored));
        }
        console.execute(server.isPostgres() ? "vacuum analyze" : "analyze table item");
    }

    /** Commits new rows behind the application's back, and returns their keys. */
    synchronized List<String> insert(int count) {
        long first = lastId + 1;
        lastId += count;
        writer.execute(LongStream.rangeClosed(first, lastId)
                .mapToObj(id -> "(" + id + ", '" + key(id) + "')")
                .collect(Collectors.joining(", ", "insert into item values ", "")));
        return LongStream.rangeClosed(first, lastId).mapToObj(this::key).toList();
    }

    synchronized List<String> keys() {
        return LongStream.rangeClosed(1, lastId).mapToObj(this::key).toList();
    }

    /** Later rows differ between the servers, or a filter that was filled from one would know the next one's new keys. */
    private String key(long id) {
        return "SKU-" + (SEVEN_DIGITS + id) + padding
                + (id > rows ? server.kind().title.substring(0, 2) : "");
    }

    /** A new key that falls between the stored ones, anywhere in the index. */
    String absentKey() {
        return "SKU-" + (SEVEN_DIGITS + ThreadLocalRandom.current().nextInt(rows)) + "x" + absentKeys.incrementAndGet();
    }

    double indexMib() {
        String bytes = server.isPostgres()
                ? "select pg_relation_size('by_sku')"
                : "select stat_value * @@innodb_page_size from mysql.innodb_index_stats"
                        + " where database_name = database() and index_name = 'by_sku' and stat_name = 'n_leaf_pages'";
        return requireNonNull(console.queryForObject(bytes, Long.class)) / 0x1p20;
    }

    /** Keeps everybody else from reading the table for that long, from the moment when the lock is granted. */
    void stall(Duration time) {
        console.execute(server.isPostgres() ? "begin; lock table item" : "lock tables item write");
        Callers.sleep(time);
        console.execute(server.isPostgres() ? "commit" : "unlock tables");
    }
}
