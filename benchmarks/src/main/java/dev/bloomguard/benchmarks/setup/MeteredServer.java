package dev.bloomguard.benchmarks.setup;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.DatabaseServer;
import dev.bloomguard.testservers.MariaDb;
import dev.bloomguard.testservers.MySql;
import dev.bloomguard.testservers.Postgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** A private database server that tells how much work it does. */
public final class MeteredServer implements AutoCloseable {

    public enum Kind {
        POSTGRESQL("PostgreSQL"),
        MYSQL("MySQL"),
        MARIADB("MariaDB");

        public final String title;

        Kind(String title) {
            this.title = title;
        }
    }

    /**
     * What the server did for all its clients.
     *
     * @param statements selects and writes, but no {@code begin}, {@code commit} or {@code set}
     * @param onTable those of them that name the table which was asked about
     * @param pagesRead the pages that were not in the buffer pool
     */
    public record Work(double seconds, long statements, long onTable, long pagesRead, double cpuMicros) {}

    /** The default of all three servers. */
    public static final int USUAL_POOL_MIB = 128;

    private static final String DIGESTS = "performance_schema.events_statements_summary_by_digest";

    private final Kind kind;
    private final DatabaseServer server;
    private final List<SingleConnectionDataSource> consoles = new ArrayList<>();
    private final JdbcTemplate meters;
    private final ProcessHandle process;
    private int copies;

    public MeteredServer(Kind kind, int bufferPoolMib) throws IOException {
        this.kind = kind;
        String[] options = {"--performance-schema=ON", "--innodb-buffer-pool-size=" + bufferPoolMib + "M"};
        server = switch (kind) {
            case POSTGRESQL -> Postgres.start();
            case MYSQL -> MySql.start(options);
            case MARIADB -> MariaDb.start(options);
        };
        meters = console(server.newDatabase());
        if (isPostgres()) {
            meters.execute("alter system set shared_preload_libraries = pg_stat_statements");
            meters.execute("alter system set shared_buffers = '" + bufferPoolMib + "MB'");
            consoles.get(0).resetConnection();
            server.restart();
            meters.execute("create extension pg_stat_statements");
            meters.execute("alter system set pg_stat_statements.track_utility = off");
            meters.execute("select pg_reload_conf()");
            process = ProcessHandle.of(number("select pg_backend_pid()"))
                    .flatMap(ProcessHandle::parent)
                    .orElseThrow();
        } else {
            Path pidFile = Path.of(requireNonNull(meters.queryForObject("select @@pid_file", String.class)));
            process = ProcessHandle.of(Long.parseLong(Files.readString(pidFile).strip()))
                    .orElseThrow();
        }
    }

    public Kind kind() {
        return kind;
    }

    public boolean isPostgres() {
        return kind == Kind.POSTGRESQL;
    }

    public int port() {
        return server.port();
    }

    public Database newDatabase() {
        return server.newDatabase();
    }

    /** Copies a database of PostgreSQL's, to which nobody may be connected. */
    public Database copyOf(Database original) {
        int nameAt = original.url().lastIndexOf('/') + 1;
        String name = "copy_" + ++copies;
        meters.execute("create database " + name + " template " + original.url().substring(nameAt));
        return new Database(original.url().substring(0, nameAt) + name, original.user(), original.password());
    }

    public Database through(Relay relay, Database database) {
        return new Database(
                database.url().replace(":" + port() + "/", ":" + relay.port() + "/"),
                database.user(),
                database.password());
    }

    /** One connection, which lasts as long as the server. */
    public JdbcTemplate console(Database database) {
        var connection = new SingleConnectionDataSource(database.url(), database.user(), database.password(), true);
        consoles.add(connection);
        return new JdbcTemplate(connection);
    }

    /** Sets the server's counts of statements to zero. The result reads the work since, and is called once. */
    public Supplier<Work> startMeter(String table) {
        meters.execute(isPostgres() ? "select pg_stat_statements_reset()" : "truncate " + DIGESTS);
        long pagesBefore = pagesRead();
        Map<Path, Long> cpuBefore = cpu();
        long start = System.nanoTime();
        return () -> {
            double seconds = (System.nanoTime() - start) / 1e9;
            double cpuMicros = cpuMicrosSince(cpuBefore);
            return new Work(seconds, statements(""), statements(table), pagesRead() - pagesBefore, cpuMicros);
        };
    }

    private long statements(String naming) {
        String all = isPostgres()
                ? "select sum(calls) from pg_stat_statements where query not like '%pg_stat_statements%' and query"
                : "select sum(count_star) from " + DIGESTS + " where digest_text not like '%summary_by_digest%'"
                        + " and digest_text regexp 'SELECT|INSERT|UPDATE|DELETE' and digest_text";
        return number(all + " like '%" + naming + "%'");
    }

    private long pagesRead() {
        return isPostgres()
                ? number(
                        "select sum(shared_blks_read) from pg_stat_statements where query not like '%pg_stat_statements%'")
                : meters.query("show global status like 'Innodb_buffer_pool_reads'", (row, index) -> row.getLong(2))
                        .get(0);
    }

    private long number(String sql) {
        Long number = meters.queryForObject(sql, Long.class);
        return number == null ? 0 : number;
    }

    /** The nanoseconds that each of the server's threads has run. {@link ProcessHandle} counts only in steps of 10 ms. */
    private Map<Path, Long> cpu() {
        Map<Path, Long> nanos = new HashMap<>();
        Stream.concat(Stream.of(process), process.children()).forEach(each -> {
            try (Stream<Path> threads = Files.list(Path.of("/proc/" + each.pid() + "/task"))) {
                threads.forEach(thread -> readCpu(thread, nanos));
            } catch (IOException ended) {
                // A process that has just ended, such as a vacuum's.
            }
        });
        return nanos;
    }

    private static void readCpu(Path thread, Map<Path, Long> nanos) {
        try {
            String figures = Files.readString(thread.resolve("schedstat"));
            nanos.put(thread, Long.parseLong(figures.substring(0, figures.indexOf(' '))));
        } catch (IOException ended) {
            // A thread that has just ended.
        }
    }

    private double cpuMicrosSince(Map<Path, Long> before) {
        long nanos = cpu().entrySet().stream()
                .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L))
                .sum();
        if (nanos <= 0) {
            throw new IllegalStateException("The server used no CPU. Run on a Linux that has /proc/<pid>/schedstat.");
        }
        return nanos / 1e3;
    }

    @Override
    public void close() {
        consoles.forEach(SingleConnectionDataSource::destroy);
        server.close();
    }
}
