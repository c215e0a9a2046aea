package dev.bloomguard.benchmarks.writes;

import static dev.bloomguard.benchmarks.report.Table.figure;

import dev.bloomguard.benchmarks.report.Grid;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.setup.Callers;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.benchmarks.setup.Trial;
import dev.bloomguard.benchmarks.setup.Turns;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;

/** The same application with no guard and with several defences. They share this JVM, and take turns at writing. */
public final class Shops implements AutoCloseable {

    private static final Duration TURN = Duration.ofMillis(60);
    private static final int ROUNDS = Trial.scaled(15);

    private final RedisServer redis = RedisServer.start();
    private final Map<Defence, Shop> shops = new LinkedHashMap<>();

    /** A defence that does not start is reported and left out. */
    public Shops(MeteredServer server, Shop.Access access, List<Defence> defences) {
        shops.put(Defence.NO_GUARD, new Shop(server, redis, access, Defence.NO_GUARD));
        for (Defence defence : defences) {
            Progress.step(
                    "start of writes under " + defence.title,
                    () -> shops.put(defence, new Shop(server, redis, access, defence)));
        }
    }

    /** Writes for that long in all, so that the compiler has seen every path. */
    public void warmUp(Duration time) throws InterruptedException, ExecutionException {
        for (Shop shop : shops.values()) {
            Callers.rate(1, time.dividedBy(shops.size()), () -> {
                shop.insert();
                shop.update();
            });
        }
    }

    /** Adds a row with each defence's throughput as a share of that with no guard. */
    public void compare(Grid grid, String work, int threads, Consumer<Shop> write) {
        Progress.step(work, () -> {
            List<Callable<Double>> turns = new ArrayList<>();
            shops.values().forEach(shop -> turns.add(() -> Callers.rate(threads, TURN, () -> write.accept(shop))));
            Iterator<Turns.Median> medians = Turns.take(ROUNDS, turns).iterator();
            for (Defence defence : shops.keySet()) {
                Turns.Median median = medians.next();
                grid.put(
                        work,
                        defence.title,
                        defence == Defence.NO_GUARD ? figure(median.result()) + " a second" : median.ratio());
            }
        });
    }

    @Override
    public void close() {
        shops.values().forEach(Shop::close);
        redis.close();
    }
}
