package dev.bloomguard.benchmarks.guard;

import static dev.bloomguard.benchmarks.report.Table.figure;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.benchmarks.report.Grid;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.ManyGuards;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.benchmarks.setup.MeteredServer.Kind;
import dev.bloomguard.benchmarks.setup.Relay;
import dev.bloomguard.benchmarks.setup.Trial;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.springframework.context.ConfigurableApplicationContext;

/** The start-up of an application with many guards and a distant database. */
public final class StartUpReport {

    private static final Duration ROUND_TRIP = Duration.ofMillis(20);

    private StartUpReport() {}

    public static String run() throws IOException {
        Grid grid = new Grid("50 guards, 20 ms away");
        for (Kind kind : Trial.chosen("servers", List.of(Kind.POSTGRESQL, Kind.MYSQL))) {
            try (MeteredServer server = new MeteredServer(kind, MeteredServer.USUAL_POOL_MIB);
                    Relay relay = new Relay(server.port())) {
                Database database = server.through(relay, ManyGuards.newDatabase(server));
                // The log comes last, since the default would use it.
                for (Defence defence : Trial.chosen("defences", List.of(Defence.DEFAULT, Defence.LOG))) {
                    grid.measure(defence.title, kind.title, () -> startUp(database, defence, relay));
                }
            }
        }
        return grid.toString();
    }

    private static String startUp(Database database, Defence defence, Relay relay) {
        // A first start with the server near loads the classes, and installs the log.
        relay.roundTrip(Duration.ZERO);
        ManyGuards.start(database, defence).close();

        relay.roundTrip(ROUND_TRIP);
        long repliesBefore = relay.replies();
        long start = System.nanoTime();
        try (ConfigurableApplicationContext application = ManyGuards.start(database, defence)) {
            String result = figure((System.nanoTime() - start) / 1e9) + " s, "
                    + figure((relay.replies() - repliesBefore) / ManyGuards.TABLES) + " round trips a guard";
            relay.roundTrip(Duration.ZERO);
            List<BloomGuard> guards = application.getBean(BloomGuards.class).all();
            if (guards.stream().anyMatch(guard -> guard.status().scans() == 0)) {
                throw new IllegalStateException("The application was ready before its guards had scanned.");
            }
            defence.awaitGuards(application);
            return result;
        }
    }
}
