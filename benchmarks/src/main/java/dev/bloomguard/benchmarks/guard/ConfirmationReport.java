package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.GuardMode;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.sample.SampleApplication;
import dev.bloomguard.sample.catalogue.ProductRepository;
import dev.bloomguard.sample.demo.QueryCounter;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToDoubleFunction;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** What an absent key costs under {@code sharing: database} and with the guard off, in the sample on PostgreSQL. */
public final class ConfirmationReport {

    private static final int PRODUCTS = 200_000;
    private static final int FLOOD_THREADS = 64;
    private static final int WARM_UP_ROUNDS = 2;
    private static final int ROUNDS = 3;
    private static final Duration ROUND = Duration.ofSeconds(2);

    private final ConfigurableApplicationContext sample;
    private final AtomicLong keys = new AtomicLong();

    private ConfirmationReport(ConfigurableApplicationContext sample) {
        this.sample = sample;
    }

    private record Round(double microsPerLookup, double databaseMicrosPerLookup, double statementsPerSecond) {}

    public static String run() throws Exception {
        Database database = Postgres.shared().newDatabase();
        try (ConfigurableApplicationContext sample = SpringApplication.run(
                SampleApplication.class,
                "--spring.main.web-application-type=none",
                "--logging.level.root=warn",
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=" + database.user(),
                "--spring.datasource.password=" + database.password(),
                "--sample.products=" + PRODUCTS,
                "--bloom-guard.sharing=database")) {
            sample.getBean(JdbcTemplate.class).execute("vacuum analyze product");
            return new ConfirmationReport(sample).compare();
        }
    }

    private String compare() throws Exception {
        List<Round> flood = new ArrayList<>();
        List<Round> unguardedFlood = new ArrayList<>();
        List<Round> alone = new ArrayList<>();
        List<Round> unguardedAlone = new ArrayList<>();
        for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
            unguardedFlood.add(measure(GuardMode.OFF, FLOOD_THREADS));
            flood.add(measure(GuardMode.ENFORCE, FLOOD_THREADS));
            unguardedAlone.add(measure(GuardMode.OFF, 1));
            alone.add(measure(GuardMode.ENFORCE, 1));
        }
        Table table = Table.ofRatios();
        table.costs(
                "the database's CPU for an absent key, 64 threads",
                median(flood, Round::databaseMicrosPerLookup),
                "no guard",
                median(unguardedFlood, Round::databaseMicrosPerLookup),
                "µs");
        double statements = median(flood, Round::statementsPerSecond);
        table.row(
                "statements a second, 64 threads",
                statements,
                "no guard: " + Table.figure(median(unguardedFlood, Round::statementsPerSecond)),
                "");
        table.costs(
                "an absent key, one caller alone",
                median(alone, Round::microsPerLookup),
                "no guard",
                median(unguardedAlone, Round::microsPerLookup),
                "µs");
        return table.toString();
    }

    private static double median(List<Round> rounds, ToDoubleFunction<Round> figure) {
        return rounds.stream().skip(WARM_UP_ROUNDS).mapToDouble(figure).sorted().toArray()[ROUNDS / 2];
    }

    private Round measure(GuardMode mode, int threads) throws Exception {
        sample.getBean(BloomGuards.class).get("product-sku").mode(mode);
        ProductRepository products = sample.getBean(ProductRepository.class);
        QueryCounter statements = sample.getBean(QueryCounter.class);
        LongAdder lookups = new LongAdder();
        double cpuBefore = databaseMicros();
        long statementsBefore = statements.count();
        long start = System.nanoTime();
        Callable<Boolean> caller = () -> {
            boolean found = false;
            while (System.nanoTime() - start < ROUND.toNanos()) {
                // These keys fall between the stored ones, all over the index.
                found |= products.findBySku("SKU-" + keys.incrementAndGet() + "x")
                        .isPresent();
                lookups.increment();
            }
            return found;
        };
        ExecutorService callers = Executors.newFixedThreadPool(threads);
        try {
            for (Future<Boolean> found : callers.invokeAll(Collections.nCopies(threads, caller))) {
                if (found.get()) {
                    throw new IllegalStateException("An absent key was found.");
                }
            }
        } finally {
            callers.shutdown();
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        double perSecond = (statements.count() - statementsBefore) / seconds;
        return new Round(
                1e6 * seconds * threads / lookups.sum(), (databaseMicros() - cpuBefore) / lookups.sum(), perSecond);
    }

    /** The processor time so far of the server processes behind the pool, which keeps its connections. */
    private double databaseMicros() {
        return sample
                .getBean(JdbcTemplate.class)
                .queryForList(
                        "select pid from pg_stat_activity where datname = current_database() and backend_type = 'client backend'",
                        Long.class)
                .stream()
                .map(pid -> ProcessHandle.of(pid)
                        .orElseThrow()
                        .info()
                        .totalCpuDuration()
                        .orElseThrow())
                .mapToDouble(time -> time.toNanos() / 1e3)
                .sum();
    }
}
