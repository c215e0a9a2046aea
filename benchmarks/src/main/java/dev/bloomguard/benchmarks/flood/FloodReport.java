package dev.bloomguard.benchmarks.flood;

import com.zaxxer.hikari.HikariDataSource;
import dev.bloomguard.benchmarks.flood.Deployment.Result;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/** Measures each defence in each situation, and makes a table for each figure. */
public final class FloodReport {

    private final Map<Defence, List<Result>> results = new EnumMap<>(Defence.class);

    private FloodReport() {}

    public static String run() throws IOException, InterruptedException {
        FloodReport report = new FloodReport();
        Database database = Postgres.shared().newDatabase();
        try (HikariDataSource console = new HikariDataSource()) {
            console.setJdbcUrl(database.url());
            console.setUsername(database.user());
            console.setPassword(database.password());
            for (Defence defence : Defence.values()) {
                try (Deployment deployment = new Deployment(defence, database, new JdbcTemplate(console))) {
                    report.measure(defence, deployment);
                }
            }
        }
        return String.join(
                "\n",
                report.table("existing rows rejected", Result::rejectedRows),
                report.table("queries a second", result -> Math.round(result.queriesPerSecond())),
                report.table("p99 of real lookups, ms", result -> Math.round(result.p99Millis())));
    }

    private void measure(Defence defence, Deployment deployment) throws IOException, InterruptedException {
        deployment.warmUp();
        for (Situation situation : Situation.values()) {
            Result result = deployment.measure(situation);
            System.out.println("  " + defence.title + ", " + situation.title + ": " + result);
            results.computeIfAbsent(defence, row -> new ArrayList<>()).add(result);
        }
    }

    private String table(String figure, Function<Result, Long> value) {
        Stream<String> situations = Arrays.stream(Situation.values()).map(situation -> situation.title);
        Table table = new Table(Stream.concat(Stream.of(figure), situations).toArray(String[]::new));
        results.forEach((defence, row) -> table.row(
                Stream.concat(Stream.of(defence.title), row.stream().map(value)).toArray()));
        return table.toString();
    }
}
