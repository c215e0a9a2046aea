package dev.bloomguard.benchmarks.flood;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;

/** Two pods with one defence. The first takes the flood and every real lookup, and the second takes the writes. */
final class Deployment implements AutoCloseable {

    private static final int ROUND_SECONDS = 10;
    private static final int CONNECTIONS = 32;
    private static final int MOST_WARM_UP_ROUNDS = 30;
    private static final int IDLE_COMPILER_MILLIS = 1_000;
    private static final double STEADY_GAIN = 1.05;
    private static final int SECONDS_BEFORE_THE_FAULT = 3;
    private static final int FIRST_WRITES = 200;

    private final RedisServer redis = RedisServer.start();
    private final JdbcTemplate console;
    private final Pod flooded;
    private final Pod second;
    private Process flood;

    /** Rows are counted from before the fault, and all else from the fault on. */
    record Result(long rejectedRows, double queriesPerSecond, double p99Millis, double absentLookupsPerSecond) {}

    /** The console is the outside writer's way to the database. */
    Deployment(Defence defence, Database database, JdbcTemplate console) throws IOException {
        this.console = console;
        List<String> settings = new ArrayList<>(List.of(
                "--server.port=0",
                "--server.tomcat.max-keep-alive-requests=-1",
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=" + database.user(),
                "--spring.datasource.password=" + database.password(),
                "--sample.redis=" + redis.address()));
        settings.addAll(defence.settings);
        flooded = new Pod(List.of("-Xms1g", "-Xmx1g"), settings);
        // The second pod has little to do, and its optimising compiler would take the processor from the first.
        second = new Pod(List.of("-Xmx512m", "-XX:TieredStopAtLevel=1"), settings);
        for (int i = 0; i < FIRST_WRITES; i++) {
            second.add(Customers.newSku());
        }
        console.execute("vacuum analyze product");
        // Each fault of Redis ends with a restart from this copy, which holds Redisson's filter.
        redis.cli("save");
        // A full flood would starve the compiler, and its rate would creep up for minutes.
        flood = flooded.flood(1);
    }

    /** Lets the compiler finish, and then floods until a round is hardly faster than the best one before it. */
    void warmUp() throws IOException, InterruptedException {
        int round = 0;
        double compiled;
        do {
            compiled = flooded.compilingMillis();
            warmUpRound(++round);
        } while (flooded.compilingMillis() - compiled > IDLE_COMPILER_MILLIS);

        flood.destroy();
        flood = flooded.flood(CONNECTIONS);
        double best = 0;
        for (double rate = warmUpRound(++round); rate > best * STEADY_GAIN; rate = warmUpRound(++round)) {
            best = rate;
        }
    }

    private double warmUpRound(int round) throws IOException, InterruptedException {
        if (round > MOST_WARM_UP_ROUNDS) {
            throw new IllegalStateException("The flood's rate did not become steady.");
        }
        double rate = measure(Situation.ONE_POD, 0).absentLookupsPerSecond();
        System.out.println("  warming up: " + Math.round(rate) + " a second");
        return rate;
    }

    Result measure(Situation situation) throws IOException, InterruptedException {
        flooded.recover();
        second.recover();
        Result result = measure(situation, SECONDS_BEFORE_THE_FAULT);
        if (situation == Situation.REDIS_FLUSHED || situation == Situation.REDIS_STOPPED) {
            redis.restart();
            // The clients take this long to connect again, and the guards to notice the restart.
            Thread.sleep(5_000);
        }
        return result;
    }

    private Result measure(Situation situation, int secondsBeforeTheFault) throws IOException, InterruptedException {
        Customers customers = new Customers(flooded, situation == Situation.ONE_POD ? flooded : second);
        Thread.sleep(secondsBeforeTheFault * 1_000L);
        Pod.Totals podBefore = flooded.totals();
        Customers.Totals before = customers.totals();
        strike(situation, customers);
        Thread.sleep(ROUND_SECONDS * 1_000L);
        Pod.Totals podAfter = flooded.totals();
        Customers.Totals after = customers.totals();
        customers.stop();
        if (!flood.isAlive() || after.written() == before.written()) {
            throw new IllegalStateException("The flood has ended, or no row could be written.");
        }
        double seconds = (podAfter.millis() - podBefore.millis()) / 1e3;
        long queries = podAfter.queries() - podBefore.queries() - (after.neededQueries() - before.neededQueries());
        long absent = podAfter.lookups() - podBefore.lookups() - (after.lookups() - before.lookups());
        return new Result(
                customers.totals().rejectedRows(),
                queries / seconds,
                customers.p99MillisSince(before),
                absent / seconds);
    }

    private void strike(Situation situation, Customers customers) {
        switch (situation) {
            case ONE_POD, HEALTHY -> {}
            case OUTSIDE_WRITER ->
                customers.writeThrough(
                        sku -> console.update("insert into product (sku, name, price) values (?, 'New', 1)", sku) == 1);
            // FLUSHALL would also replace the saved copy.
            case REDIS_FLUSHED -> redis.cli("flushdb");
            case REDIS_STOPPED -> redis.kill();
            case POD_KILLED -> {
                second.kill();
                customers.writeThrough(customers::addThroughThePod);
            }
        }
    }

    @Override
    public void close() {
        flood.destroy();
        flooded.close();
        second.close();
        redis.close();
    }
}
