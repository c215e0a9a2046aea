package dev.bloomguard.benchmarks.guard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.benchmarks.setup.Redis;
import dev.bloomguard.internal.Defaults;
import dev.bloomguard.internal.engine.GuardBuilder;
import dev.bloomguard.internal.rebuild.NextFilter.FilterSize;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.redis.RedisSharing;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import dev.bloomguard.testservers.ChildJvm;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.redisson.api.RedissonClient;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** How many scans a fleet needs, and what it costs to take over a filter instead. */
public final class HandOverReport {

    private static final int ROWS = 3_000_000;
    private static final long HUGE = 100_000_000;
    private static final Logger LOG = Logger.getLogger(BloomGuard.class.getName());
    private static final Pattern NEW_FILTER = Pattern.compile("(scanned|took over) .* in (\\d+) ms");

    private final Table table = new Table("work", "result");
    private final List<RedissonClient> clients = new ArrayList<>();
    private final List<BloomGuard> guards = new ArrayList<>();
    private final List<Long> scanMillis = new CopyOnWriteArrayList<>();
    private final List<Long> takeOverMillis = new CopyOnWriteArrayList<>();

    private HandOverReport() {}

    public static String run() {
        HandOverReport report = new HandOverReport();
        Handler listener = report.new Listener();
        LOG.addHandler(listener);
        // The application of an earlier section may have silenced the lines that are counted.
        LOG.setLevel(Level.INFO);
        try (RedisServer redis = RedisServer.start()) {
            report.fleet(redis);
            report.hugeFilter(redis);
        } finally {
            LOG.removeHandler(listener);
        }
        return report.table.toString();
    }

    private void fleet(RedisServer redis) {
        Database database = Postgres.shared().newDatabase();
        DataSource source = new DriverManagerDataSource(database.url(), database.user(), database.password());
        List.of(
                        "create unlogged table users as select generate_series(1, " + ROWS + ")::bigint as id",
                        "vacuum analyze users")
                .forEach(new JdbcTemplate(source)::execute);
        for (int i = 0; i < 5; i++) {
            clients.add(Redis.connect(redis.address()));
            guards.add(new GuardBuilder("users")
                    .keys(new JdbcKeySource("users", source, "select id from users", FormatChoice.AUTO))
                    .expectedKeys(ROWS)
                    .schedulers(new GuardRuntime()::newScheduler)
                    .sharing(RedisSharing.of(clients.get(i)).giveUp(Duration.ofSeconds(2)))
                    .build());
        }
        event("five instances start", this::rebuildAll);
        event("Redis is flushed", () -> redis.cli("flushall"));
        event("one instance is cut off for good", () -> {
            clients.remove(0).shutdown(0, 0, SECONDS);
            guards.remove(0).close();
        });
        guards.remove(0).close();
        guards.remove(0).close();
        await(this::rebuildAll);
        table.row(
                "taking over a filter",
                Table.figure(takeOverMillis.get(0)) + " ms, against " + Table.figure(scanMillis.get(0))
                        + " ms for the scan: "
                        + Table.figure((double) scanMillis.get(0) / takeOverMillis.get(0)) + "× as fast");
        guards.forEach(BloomGuard::close);
        clients.forEach(RedissonClient::shutdown);
    }

    private void rebuildAll() {
        guards.stream().map(BloomGuard::rebuild).toList().forEach(CompletableFuture::join);
    }

    private void event(String name, Runnable event) {
        await(event);
        long lost = guards.parallelStream()
                .mapToLong(guard -> LongStream.rangeClosed(1, ROWS)
                        .filter(key -> !guard.mightExist(key))
                        .count())
                .sum();
        table.row(name, "scans: " + scanMillis.size() + "; keys lost: " + lost);
    }

    /** Runs the event, and waits until every instance has a new filter and trusts it. */
    private void await(Runnable event) {
        scanMillis.clear();
        takeOverMillis.clear();
        event.run();
        long deadline = System.nanoTime() + MINUTES.toNanos(5);
        while (scanMillis.size() + takeOverMillis.size() < guards.size()
                || !guards.stream().allMatch(guard -> guard.status().rejecting())) {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("The instances did not get new filters.");
            }
            LockSupport.parkNanos(MILLISECONDS.toNanos(100));
        }
    }

    private void hugeFilter(RedisServer redis) {
        long filterMib = FilterSize.layoutFor(HUGE, Defaults.ERROR_RATE).bytes() >> 20;
        List<String> heap = List.of("-XX:+UseG1GC", "-Xmx" + filterMib * 5 / 2 + "m");
        try (ChildJvm one = ChildJvm.start(HugeInstance.class, heap, redis.address());
                ChildJvm other = ChildJvm.start(HugeInstance.class, heap, redis.address())) {
            List<ChildJvm> both = List.of(one, other);
            both.forEach(jvm -> jvm.awaitLine("ready"));
            long scans = 0;
            for (String round : List.of("first", "second")) {
                both.forEach(jvm -> jvm.send(round));
                scans = both.stream()
                        .map(jvm -> jvm.awaitLine(round + " done, scans: "))
                        .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(' ') + 1)))
                        .sum();
            }
            table.row(
                    "100,000,000 keys: a filter of " + filterMib + " MiB, in heaps of " + filterMib * 5 / 2 + " MiB",
                    "scans for two rebuilds of both: " + scans);
        }
    }

    /** Rebuilds once for each line of its input. */
    static final class HugeInstance {

        private HugeInstance() {}

        public static void main(String[] args) {
            BloomGuard guard = BloomGuard.builder("huge")
                    .keys(sink -> LongStream.range(0, HUGE).forEach(sink::accept))
                    .keyFormat(KeyFormat.number())
                    .expectedKeys(HUGE)
                    .sharing(RedisSharing.of(Redis.connect(args[0])))
                    .build();
            System.out.println("ready");
            new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(round -> {
                guard.rebuild().join();
                System.out.println(round + " done, scans: " + guard.status().scans());
            });
        }
    }

    private final class Listener extends Handler {

        @Override
        public void publish(LogRecord line) {
            Matcher filter = NEW_FILTER.matcher(line.getMessage());
            if (filter.find()) {
                (filter.group(1).equals("scanned") ? scanMillis : takeOverMillis).add(Long.parseLong(filter.group(2)));
            }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    }
}
