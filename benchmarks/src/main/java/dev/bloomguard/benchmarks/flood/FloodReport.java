package dev.bloomguard.benchmarks.flood;

import static dev.bloomguard.benchmarks.report.Table.figure;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.benchmarks.flood.Deployment.Result;
import dev.bloomguard.benchmarks.report.Chart;
import dev.bloomguard.benchmarks.report.Grid;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.benchmarks.setup.MeteredServer.Kind;
import dev.bloomguard.benchmarks.setup.Trial;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Measures each defence of the sample in each situation, and makes a table for each figure, and the README's chart. */
public final class FloodReport {

    /** The flooded JVM grows faster as it runs. Ours come first, so that this favours their peers. */
    private static final List<Defence> DEFENCES = List.of(
            Defence.DEFAULT,
            Defence.LOG,
            Defence.LOG_WITH_LAG,
            Defence.REDIS,
            Defence.REDISSON,
            Defence.GUAVA,
            Defence.CACHED_NULLS,
            Defence.NO_GUARD);

    private static final int SMALL_POOL_MIB = 3;
    private static final Duration FIRST_WARM_UP = Trial.scaledMillis(50_000);
    private static final Duration WARM_UP = Trial.scaledMillis(30_000);

    private final Grid rejected = new Grid("existing rows rejected");
    private final Grid statements = new Grid("statements a second");
    private final Grid cpu = new Grid("database CPU, % of a core");
    private final Grid p99 = new Grid("p99 of real lookups, ms");
    private final Grid limits = new Grid("defence");
    private final Map<Defence, Map<Situation, Result>> results = new EnumMap<>(Defence.class);
    private final Map<Defence, Integer> highestRates = new EnumMap<>(Defence.class);
    private final Pod flooded;
    private final Catalogue usual;
    private final Catalogue cramped;

    /** A server, and a database with the sample's products, of which each defence gets a copy. */
    private record Catalogue(MeteredServer server, Database original) {
        Database copy() {
            return server.copyOf(original);
        }
    }

    private FloodReport(Pod flooded, MeteredServer usual, MeteredServer cramped) {
        this.flooded = flooded;
        this.usual = fill(usual);
        this.cramped = fill(cramped);
    }

    public static String run(Path chart) throws Exception {
        try (MeteredServer usual = new MeteredServer(Kind.POSTGRESQL, MeteredServer.USUAL_POOL_MIB);
                MeteredServer cramped = new MeteredServer(Kind.POSTGRESQL, SMALL_POOL_MIB);
                Pod flooded = new Pod("-Xms1500m", "-Xmx1500m", "-XX:+UseParallelGC")) {
            FloodReport report = new FloodReport(flooded, usual, cramped);
            Progress.step("first warm-up", report::warmUp);
            for (Defence defence : Trial.chosen("defences", DEFENCES)) {
                Progress.step(defence.title, () -> report.measure(defence));
            }
            Progress.step("chart", () -> Files.writeString(chart, report.chart().toString()));
            return Stream.of(report.rejected, report.statements, report.cpu, report.p99, report.limits, report.goals())
                    .map(Object::toString)
                    .collect(Collectors.joining("\n"));
        }
    }

    /** The sample fills an empty database as it starts. */
    private Catalogue fill(MeteredServer server) {
        Database database = server.newDatabase();
        try (RedisServer redis = RedisServer.start()) {
            flooded.start(Defence.NO_GUARD, database, redis);
            flooded.stop();
        }
        var console =
                new JdbcTemplate(new DriverManagerDataSource(database.url(), database.user(), database.password()));
        console.execute("vacuum analyze product");
        Progress.print("the index has "
                + console.queryForObject("select pg_size_pretty(pg_relation_size('product_sku_key'))", String.class));
        return new Catalogue(server, database);
    }

    private void warmUp() throws Exception {
        for (Defence defence : List.of(Defence.NO_GUARD, Defence.DEFAULT)) {
            try (RedisServer redis = RedisServer.start();
                    Deployment deployment = deploy(defence, usual, usual.copy(), redis)) {
                deployment.warmUp(FIRST_WARM_UP.dividedBy(2));
            }
        }
    }

    private Deployment deploy(Defence defence, Catalogue catalogue, Database database, RedisServer redis)
            throws IOException {
        flooded.start(defence, database, redis);
        return new Deployment(flooded, catalogue.server(), database, redis);
    }

    private void measure(Defence defence) throws Exception {
        // The second pod has little to do, and its optimising compiler would take the processor from the first.
        try (RedisServer redis = RedisServer.start();
                Pod second = new Pod("-Xmx512m", "-XX:TieredStopAtLevel=1")) {
            try (Deployment deployment = deploy(defence, cramped, cramped.copy(), redis)) {
                deployment.warmUp(WARM_UP);
                measure(defence, deployment, Situation.LARGE_TABLE);
            }
            Database database = usual.copy();
            try (Deployment deployment = deploy(defence, usual, database, redis)) {
                deployment.warmUp(WARM_UP.dividedBy(4));
                if (defence == Defence.NO_GUARD) {
                    measure(defence, deployment, Situation.NO_FLOOD);
                }
                measure(defence, deployment, Situation.ONE_POD);
                limits.measure(defence.title, "highest flood, keys a second", () -> {
                    highestRates.put(defence, deployment.highestRate());
                    return highestRates.get(defence);
                });

                second.start(defence, database, redis);
                deployment.join(second);
                for (Situation situation : EnumSet.range(Situation.TWO_PODS, Situation.POD_KILLED)) {
                    if (defence.usesRedis() || !situation.needsRedis()) {
                        measure(defence, deployment, situation);
                    } else {
                        put(defence, situation, "no Redis");
                    }
                }
            }
        }
    }

    private void measure(Defence defence, Deployment deployment, Situation situation) {
        Result result = Progress.attempt(defence.title + ", " + situation.title, () -> deployment.measure(situation))
                .orElse(null);
        if (result == null) {
            put(defence, situation, Progress.FAILED);
            return;
        }
        results.computeIfAbsent(defence, row -> new EnumMap<>(Situation.class)).put(situation, result);
        long errors = result.customers().errors();
        // A defence that slows the flood down must not seem to spare the database.
        String behind =
                result.keptUp() ? "" : " (" + Math.round(100 * result.answersASecond() / result.rate()) + "% answered)";
        rejected.put(
                defence.title,
                situation.title,
                figure(result.customers().rejected()) + (errors == 0 ? "" : ", and " + errors + " errors"));
        statements.put(defence.title, situation.title, figure(Math.round(statementsASecond(result))) + behind);
        cpu.put(defence.title, situation.title, figure(cpuPercent(result)) + behind);
        p99.put(defence.title, situation.title, Math.round(result.customers().p99Millis()));
        if (situation == Situation.LARGE_TABLE) {
            limits.put(defence.title, "pages read a second, large table", Math.round(result.perSecond((double)
                    result.work().pagesRead())));
        }
    }

    private void put(Defence defence, Situation situation, String cell) {
        List.of(rejected, statements, cpu, p99).forEach(grid -> grid.put(defence.title, situation.title, cell));
    }

    private static double statementsASecond(Result result) {
        return result.perSecond((double) result.work().statements());
    }

    private static double cpuPercent(Result result) {
        return result.perSecond(result.work().cpuMicros()) / 1e4;
    }

    private Grid goals() {
        Grid goals = new Grid("goal");
        goals.measure("the default rejects no row", "measured", () -> rejectedRows(Defence.DEFAULT));
        String quarter = "the default needs at most 0.25 of the %s of the peers that reject no row";
        goals.measure(quarter.formatted("statements"), "measured", () -> shareOfPeers(FloodReport::statementsASecond));
        goals.measure(quarter.formatted("database CPU"), "measured", () -> shareOfPeers(FloodReport::cpuPercent));
        goals.measure(
                "`log` with a lag sustains 2 times the flood of Redisson's filter",
                "measured",
                () -> (double) requireNonNull(highestRates.get(Defence.LOG_WITH_LAG))
                        / requireNonNull(highestRates.get(Defence.REDISSON)));
        return goals;
    }

    private long rejectedRows(Defence defence) {
        return resultsOf(defence).values().stream()
                .mapToLong(result -> result.customers().rejected())
                .sum();
    }

    /** The default's mean cost over its situations, as a share of that of the cheapest peer which has rejected no row. */
    private String shareOfPeers(ToDoubleFunction<Result> cost) {
        Set<Situation> situations = resultsOf(Defence.DEFAULT).keySet();
        ToDoubleFunction<Defence> mean = defence -> situations.stream()
                .mapToDouble(situation ->
                        cost.applyAsDouble(requireNonNull(resultsOf(defence).get(situation))))
                .average()
                .orElseThrow();
        double ours = mean.applyAsDouble(Defence.DEFAULT);
        double theirs = results.keySet().stream()
                .filter(defence -> !defence.isOurs() && rejectedRows(defence) == 0)
                .mapToDouble(mean)
                .min()
                .orElseThrow();
        double real =
                cost.applyAsDouble(requireNonNull(resultsOf(Defence.NO_GUARD).get(Situation.NO_FLOOD)));
        return figure(ours / theirs) + "; less the cost with no flood, " + figure((ours - real) / (theirs - real));
    }

    private Map<Situation, Result> resultsOf(Defence defence) {
        return requireNonNull(results.get(defence), defence.title + " was not measured.");
    }

    private Chart chart() {
        Map<String, Double> load = new LinkedHashMap<>();
        Map<String, Double> wrong = new LinkedHashMap<>();
        results.forEach((defence, row) -> {
            String label = (defence.isOurs() ? "bloom-guard, " : "") + defence.title.replace("`", "");
            load.put(label, Math.rint(statementsASecond(requireNonNull(row.get(Situation.ONE_POD)))));
            wrong.put(label, (double) rejectedRows(defence));
        });
        int ours = (int) results.keySet().stream().filter(Defence::isOurs).count();
        Chart chart = new Chart();
        chart.group(
                "Statements a second at the database, with " + figure(Deployment.RATE) + " absent keys a second",
                load,
                ours);
        chart.group("Existing rows rejected, with two pods, an outside writer and faults", wrong, ours);
        return chart;
    }
}
