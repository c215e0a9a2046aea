package dev.bloomguard.benchmarks.lookups;

import static dev.bloomguard.benchmarks.report.Table.figure;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.benchmarks.lookups.Application.Outcome;
import dev.bloomguard.benchmarks.lookups.Traffic.Keys;
import dev.bloomguard.benchmarks.lookups.Traffic.OutsideRows;
import dev.bloomguard.benchmarks.lookups.Traffic.Turn;
import dev.bloomguard.benchmarks.report.Grid;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.setup.Callers;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.ManyGuards;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.benchmarks.setup.MeteredServer.Kind;
import dev.bloomguard.benchmarks.setup.MeteredServer.Work;
import dev.bloomguard.benchmarks.setup.Trial;
import dev.bloomguard.benchmarks.setup.Turns;
import dev.bloomguard.benchmarks.writes.Shop;
import dev.bloomguard.benchmarks.writes.Shops;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;

/** What the key log saves and costs, on a table whose index is about five times the server's buffer pool. */
public final class KeyLogReport {

    private static final int POOL_MIB = 8;
    private static final int ROWS = Trial.scaled(200_000);
    private static final int KEY_PADDING = 180;
    private static final String LOG_TABLE = "bloom_guard_log";
    private static final Duration TURN = Trial.scaledMillis(2_000);
    private static final Duration SHORT_TURN = TURN.dividedBy(2);
    private static final int THREADS = 32;
    private static final int REQUEST_THREADS = 200;
    private static final int WRITERS = 8;
    private static final Duration LONGEST_SEARCH = Duration.ofMillis(300);
    private static final Traffic STEADY =
            new Traffic(REQUEST_THREADS, Keys.ABSENT_AT_A_STEADY_RATE, Application::repository);

    /** The default comes before the log, which it would use. */
    private static final List<Defence> DEFENCES = List.of(
            Defence.NO_GUARD, Defence.REDISSON, Defence.DEFAULT, Defence.REDIS, Defence.LOG, Defence.LOG_WITH_LAG);

    private final Grid pages = new Grid("pages read for 1,000 absent keys");
    private final Grid statements = new Grid("statements for 1,000 absent keys");
    private final Grid rejected = new Grid("outside rows rejected");
    private final Grid lag = new Grid("with a lag of 100 ms");
    private final Grid many = new Grid("statements a second");
    private final Grid writes = new Grid("throughput against no guard");

    private KeyLogReport() {}

    public static String run() {
        KeyLogReport report = new KeyLogReport();
        // All tables begin with the same keys, so Redisson's filter is filled once.
        try (RedisServer redis = RedisServer.start()) {
            for (Kind kind : Trial.chosen("servers", List.of(Kind.values()))) {
                Progress.step(kind.title, () -> report.measure(kind, redis));
            }
        }
        return Stream.of(report.pages, report.statements, report.rejected, report.lag, report.many, report.writes)
                .map(Grid::toString)
                .collect(Collectors.joining("\n"));
    }

    private void measure(Kind kind, RedisServer redis) throws Exception {
        // What does not depend on the server is not measured a third time.
        List<Defence> defences = Trial.chosen("defences", DEFENCES).stream()
                .filter(defence -> kind != Kind.MARIADB || !defence.usesRedis())
                .toList();
        try (MeteredServer server = new MeteredServer(kind, POOL_MIB)) {
            ItemTable items = new ItemTable(server, ROWS, KEY_PADDING);
            pages.put("(the index, in buffer pools)", kind.title, items.indexMib() / POOL_MIB);
            try (Application none = new Application(items, items.database, Defence.NONE, null)) {
                for (Defence defence : defences) {
                    Progress.step(kind.title + ", " + defence.title, () -> flood(items, defence, redis, none));
                }
            }

            Database tables = ManyGuards.newDatabase(server);
            for (Defence defence : List.of(Defence.DEFAULT, Defence.LOG)) {
                Progress.step(
                        kind.title + ", many guards, " + defence.title, () -> manyGuards(server, tables, defence));
            }
            write(server, defences);
        }
    }

    private void flood(ItemTable items, Defence defence, RedisServer redis, Application none) throws Exception {
        String server = items.server.kind().title;
        try (Application application = new Application(items, items.database, defence, redis)) {
            STEADY.run(application, items, LOG_TABLE, SHORT_TURN, new OutsideRows());
            Turn turn = STEADY.run(application, items, LOG_TABLE, TURN, new OutsideRows());
            pages.put(defence.title, server, 1e3 * turn.work().pagesRead() / turn.lookups());
            statements.put(defence.title, server, 1e3 * turn.work().statements() / turn.lookups());
            if (defence == Defence.LOG_WITH_LAG) {
                floodsOfAnySize(items, application);
                lag.measure("a rejection", server, () -> rejectionBesideNone(items, application, none));
            }
            // This comes last, because a guard that finds a row which it had rejected stops trusting its filter.
            rejected.measure(defence.title, server, () -> outsideWriters(items, application));
        }
    }

    /** Each writer looks its row up as soon as it is committed, and then every millisecond until it is found. */
    private static String outsideWriters(ItemTable items, Application application) throws Exception {
        OutsideRows outside = new OutsideRows();
        LongAccumulator latest = new LongAccumulator(Math::max, -1);
        Callers writers = new Callers(WRITERS, SHORT_TURN, () -> {
            String key = items.insert(1).get(0);
            long committed = System.nanoTime();
            Outcome outcome = application.repository(key);
            outside.count(outcome);
            for (long age = 0; outcome == Outcome.REJECTED; outcome = application.repository(key)) {
                latest.accumulate(age);
                if (age > LONGEST_SEARCH.toNanos()) {
                    break;
                }
                Callers.sleep(Duration.ofMillis(1));
                age = System.nanoTime() - committed;
            }
            Callers.sleep(Duration.ofMillis(2));
            return true;
        });
        STEADY.run(application, items, LOG_TABLE, SHORT_TURN, new OutsideRows());
        writers.await();
        if (latest.get() > LONGEST_SEARCH.toNanos()) {
            return outside + ", for over " + LONGEST_SEARCH.toMillis() + " ms";
        }
        return outside + (latest.get() < 0 ? "" : ", for " + figure(latest.get() / 1e6) + " ms at most");
    }

    private void floodsOfAnySize(ItemTable items, Application application) {
        Map<String, Traffic> floods = new LinkedHashMap<>();
        floods.put("5,000 keys a second", STEADY);
        floods.put("32 threads", new Traffic(THREADS, Keys.ABSENT, Application::repository));
        floods.put(
                "32 threads in read-only transactions",
                new Traffic(THREADS, Keys.ABSENT, Application::readOnlyService));
        floods.forEach((name, flood) -> lag.measure(name, items.server.kind().title, () -> {
            Turn turn = flood.run(application, items, LOG_TABLE, TURN, new OutsideRows());
            return Math.round(turn.work().onTable() / turn.work().seconds()) + " reads a second for "
                    + figure(turn.lookupsPerSecond()) + " keys; " + figure(100 * turn.passedShare()) + "% pass";
        }));
    }

    private static String rejectionBesideNone(ItemTable items, Application lagging, Application none) throws Exception {
        // One false positive takes as long as a thousand rejections, so only keys that both reject are timed.
        String[] keys = Stream.generate(items::absentKey)
                .limit(Trial.scaled(50_000))
                .filter(key -> none.repository(key) == Outcome.REJECTED && lagging.repository(key) == Outcome.REJECTED)
                .toArray(String[]::new);
        List<Turns.Median> nanos = Turns.take(
                Trial.scaled(61), List.of(() -> nanosForAKey(none, keys), () -> nanosForAKey(lagging, keys)));
        return figure(nanos.get(1).result()) + " ns: " + figure(nanos.get(1).ratio()) + "× `none`";
    }

    private static double nanosForAKey(Application application, String[] keys) {
        long start = System.nanoTime();
        long rejections = 0;
        for (String key : keys) {
            rejections += application.repository(key) == Outcome.REJECTED ? 1 : 0;
        }
        return (double) (System.nanoTime() - start) / rejections;
    }

    private void manyGuards(MeteredServer server, Database tables, Defence defence) throws Exception {
        try (ConfigurableApplicationContext application = ManyGuards.start(tables, defence)) {
            defence.awaitGuards(application);
            List<BloomGuard> all = application.getBean(BloomGuards.class).all();
            spreadAFlood(server, all, SHORT_TURN.dividedBy(2));
            many.put(
                    defence.title + ", 1 guard",
                    server.kind().title,
                    spreadAFlood(server, all.subList(0, 1), SHORT_TURN));
            many.put(defence.title + ", 50 guards", server.kind().title, spreadAFlood(server, all, SHORT_TURN));
        }
    }

    /** Sends the steady flood to the guards at random, and returns the server's statements a second, and the log's reads among them. */
    private static String spreadAFlood(MeteredServer server, List<BloomGuard> guards, Duration time) throws Exception {
        Supplier<Work> meter = server.startMeter(LOG_TABLE);
        long start = System.nanoTime();
        AtomicLong arrival = new AtomicLong(start);
        new Callers(REQUEST_THREADS, time, () -> {
                    boolean due = Traffic.awaitArrival(arrival, start + time.toNanos());
                    if (due) {
                        ThreadLocalRandom random = ThreadLocalRandom.current();
                        var unused = guards.get(random.nextInt(guards.size())).mightExist("x" + random.nextLong());
                    }
                    return due;
                })
                .await();
        Work work = meter.get();
        String reads =
                work.onTable() == 0 ? "" : " (" + figure(Math.round(work.onTable() / work.seconds())) + " reads)";
        return figure(Math.round(work.statements() / work.seconds())) + reads;
    }

    private void write(MeteredServer server, List<Defence> defences) throws Exception {
        String name = server.kind().title;
        List<Defence> guarded = defences.stream()
                .filter(defence -> defence != Defence.NO_GUARD && defence != Defence.LOG_WITH_LAG)
                .toList();
        try (Shops shops = new Shops(server, Shop.Access.JPA, guarded)) {
            shops.warmUp(TURN);
            shops.compare(writes, name + ", JPA inserts", 1, Shop::insert);
            shops.compare(writes, name + ", JPA updates of another column", 1, Shop::update);
        }
        try (Shops shops = new Shops(server, Shop.Access.MYBATIS, List.of(Defence.LOG))) {
            shops.compare(writes, name + ", inserts in plain SQL", 1, Shop::insertWithPlainSql);
        }
    }
}
