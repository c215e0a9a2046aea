package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.benchmarks.setup.Trial;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.spring.internal.source.FormatChoice;
import dev.bloomguard.spring.internal.source.JdbcKeySource;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** A warm-up from PostgreSQL beside just streaming the same rows. */
public final class WarmUpReport {

    private static final String QUERY = "select id from users";
    private static final int ROUNDS = 3;

    private WarmUpReport() {}

    public static String run() throws SQLException {
        Table table = Table.ofRatios();
        compare(table, Trial.scaled(10_000_000));

        return table.toString();
    }

    private static void compare(Table table, int rows) throws SQLException {
        String size = Table.figure(rows);
        Database database = Postgres.shared().newDatabase();
        SingleConnectionDataSource source =
                new SingleConnectionDataSource(database.url(), database.user(), database.password(), true);
        List.of("create table users as select generate_series(1, " + rows + ")::bigint as id", "vacuum analyze users")
                .forEach(new JdbcTemplate(source)::execute);
        double[] streaming = new double[ROUNDS];
        double[] byDefault = new double[ROUNDS];
        double[] trusting = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            streaming[round] = stream(source, rows);
            byDefault[round] = warmUp(BloomGuard.builder("users").sharing(Sharing.database()), source, rows);
            trusting[round] = warmUp(BloomGuard.builder("users"), source, rows);
        }
        source.destroy();
        table.costs("`database`, " + size + " rows", median(byDefault), "streaming them", median(streaming), "ms");
        table.costs("`none`, " + size + " rows", median(trusting), "streaming them", median(streaming), "ms");
    }

    private static double median(double[] times) {
        return Arrays.stream(times).sorted().toArray()[ROUNDS / 2];
    }

    private static double stream(DataSource source, int rows) throws SQLException {
        long start = System.nanoTime();
        try (Connection connection = source.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.setFetchSize(10_000);
            long sum = 0;
            try (ResultSet result = statement.executeQuery(QUERY)) {
                while (result.next()) {
                    sum += result.getLong(1);
                }
            }
            connection.setAutoCommit(true);
            check(sum == rows * (rows + 1L) / 2);
        }
        return (System.nanoTime() - start) / 1e6;
    }

    private static double warmUp(BloomGuard.Builder builder, DataSource source, int rows) {
        long start = System.nanoTime();
        try (BloomGuard guard = builder.keys(new JdbcKeySource("users", source, QUERY, FormatChoice.AUTO))
                .build()) {
            guard.rebuild().join();
            double millis = (System.nanoTime() - start) / 1e6;
            check(guard.status().rejecting() && guard.status().keys() == rows);
            return millis;
        }
    }

    private static void check(boolean allRowsWereRead) {
        if (!allRowsWereRead) {
            throw new IllegalStateException("The scan missed rows.");
        }
    }
}
