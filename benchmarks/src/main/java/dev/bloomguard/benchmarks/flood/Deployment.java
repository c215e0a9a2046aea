package dev.bloomguard.benchmarks.flood;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.setup.Callers;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.benchmarks.setup.MeteredServer.Work;
import dev.bloomguard.benchmarks.setup.Trial;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;

/** One defence on a database of its own. The first pod takes the flood and every real lookup, and a second may take the writes. */
final class Deployment implements AutoCloseable {

    /** Absent keys a second. The sample answers that many with no guard, so every defence meets the same flood. */
    static final int RATE = Trial.scaled(2_000);

    static final int P99_LIMIT_MILLIS = 50;

    private static final Duration WINDOW = Trial.scaledMillis(3_000);
    private static final Duration STEP = Trial.scaledMillis(2_000);
    private static final Duration SETTLING = Duration.ofMillis(300);
    private static final int MORE_THAN_ANY_POD_ANSWERS = 1_000_000;
    private static final double RATE_STEP = 1.15;
    private static final int MOST_STEPS = 8;
    private static final double KEEPS_UP = 0.95;
    private static final double IDLE_COMPILER_SHARE = 0.15;
    private static final int WARM_UP_CONNECTIONS = 2;
    private static final int FIRST_WRITES = 50;

    private final Pod flooded;
    private final MeteredServer server;
    private final RedisServer redis;
    private final JdbcTemplate console;
    private final Flood flood;
    private @Nullable Pod second;

    /** Real lookups are counted from just before the fault, and all else from the fault on. */
    record Result(int rate, double answersASecond, Customers.Experience customers, Work work) {

        boolean keptUp() {
            return answersASecond >= KEEPS_UP * rate;
        }

        double perSecond(double amount) {
            return amount / work.seconds();
        }
    }

    /** @param flooded a pod that has been started on that database, and that stops with the deployment */
    Deployment(Pod flooded, MeteredServer server, Database database, RedisServer redis) throws IOException {
        this.flooded = flooded;
        this.server = server;
        this.redis = redis;
        console = server.console(database);
        console.execute("create extension if not exists pg_prewarm");
        console.execute("select pg_prewarm('product'), pg_prewarm('product_pkey'), pg_prewarm('product_sku_key')");
        flood = flooded.flood();
    }

    /** Adds a pod that has been started on the same database. */
    void join(Pod pod) {
        second = pod;
        for (int i = 0; i < FIRST_WRITES; i++) {
            pod.add(Customers.newSku());
        }
    }

    /** Sends traffic until the compiler is nearly idle, or the time is up. A full flood would starve the compiler. */
    void warmUp(Duration longest) throws InterruptedException {
        long end = System.nanoTime() + longest.toNanos();
        flood.setRate(MORE_THAN_ANY_POD_ANSWERS, WARM_UP_CONNECTIONS);
        Customers customers = new Customers(flooded, flooded::add);
        try {
            double compiling;
            do {
                long before = flooded.compilingMillis();
                Callers.sleep(STEP);
                compiling = (double) (flooded.compilingMillis() - before) / STEP.toMillis();
            } while (compiling > IDLE_COMPILER_SHARE && System.nanoTime() - end < 0);
            Progress.print("after the warm-up the compiler is busy " + Math.round(100 * compiling) + "% of the time");
        } finally {
            flood.setRate(0, 0);
            customers.stop();
        }
    }

    Result measure(Situation situation) throws InterruptedException, ExecutionException {
        flooded.recover();
        if (second != null) {
            second.recover();
        }
        if (situation.needsRedis()) {
            redis.cli("save");
        }
        try {
            Result result = measure(situation, situation == Situation.NO_FLOOD ? 0 : RATE, WINDOW);
            if (result.customers().written() == 0) {
                throw new IllegalStateException("No row could be written.");
            }
            return result;
        } finally {
            if (situation.needsRedis()) {
                // It loads the saved copy, which holds Redisson's filter.
                redis.restart();
            }
        }
    }

    /**
     * Finds the highest rate at which the pod keeps up, and real lookups keep their p99. The search begins just under what
     * the pod answers flat out, and goes up or down in steps from there. It gives 0 if no step down was low enough.
     */
    int highestRate() throws InterruptedException, ExecutionException {
        double rate =
                measure(Situation.ONE_POD, MORE_THAN_ANY_POD_ANSWERS, STEP).answersASecond() / RATE_STEP;
        boolean upwards = sustains((int) rate);
        for (int step = 1; step < MOST_STEPS; step++) {
            double next = upwards ? rate * RATE_STEP : rate / RATE_STEP;
            if (sustains((int) next) != upwards) {
                return (int) Math.min(rate, next);
            }
            rate = next;
        }
        return upwards ? (int) rate : 0;
    }

    /** A step has so few real lookups that one pause of the machine decides their p99. So a rate gets a second try. */
    private boolean sustains(int rate) throws InterruptedException, ExecutionException {
        for (int tries = 0; tries < 2; tries++) {
            if (sustainsOnce(rate)) {
                return true;
            }
        }
        return false;
    }

    private boolean sustainsOnce(int rate) throws InterruptedException, ExecutionException {
        Result result = measure(Situation.ONE_POD, rate, STEP);
        Progress.print("  " + Math.round(result.answersASecond()) + " of " + rate + " answered; " + result.customers());
        return result.keptUp()
                && result.customers().errors() == 0
                && result.customers().p99Millis() <= P99_LIMIT_MILLIS;
    }

    private Result measure(Situation situation, int rate, Duration window)
            throws InterruptedException, ExecutionException {
        flood.setRate(rate, Flood.MOST_CONNECTIONS);
        Callers.sleep(SETTLING);
        Customers customers = new Customers(flooded, writerIn(situation));
        try {
            strike(situation, customers);
            Supplier<Work> meter = server.startMeter("product");
            long answersBefore = flood.answers();
            Callers.sleep(window);
            long answers = flood.answers() - answersBefore;
            Work work = meter.get();
            return new Result(rate, answers / work.seconds(), customers.stop(), work);
        } finally {
            flood.setRate(0, 0);
            customers.stop();
        }
    }

    private Predicate<String> writerIn(Situation situation) {
        return switch (situation) {
            case NO_FLOOD, LARGE_TABLE, ONE_POD -> flooded::add;
            case OUTSIDE_WRITER -> this::insertWithPlainSql;
            case TWO_PODS, REDIS_FLUSHED, REDIS_STOPPED, POD_KILLED -> requireNonNull(second)::add;
        };
    }

    private synchronized boolean insertWithPlainSql(String sku) {
        return console.update("insert into product (sku, name, price) values (?, 'New', 1)", sku) == 1;
    }

    /** A fault comes while rows are being written. */
    private void strike(Situation situation, Customers customers) {
        if (situation.needsRedis() || situation == Situation.POD_KILLED) {
            Callers.sleep(SETTLING);
        }
        switch (situation) {
            // FLUSHALL would also replace the saved copy.
            case REDIS_FLUSHED -> redis.cli("flushdb");
            case REDIS_STOPPED -> redis.kill();
            case POD_KILLED -> {
                requireNonNull(second).kill();
                customers.writeThrough(flooded::add);
            }
            default -> {}
        }
    }

    @Override
    public void close() {
        flood.close();
        flooded.stop();
    }
}
