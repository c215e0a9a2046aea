package dev.bloomguard.benchmarks.lookups;

import static dev.bloomguard.benchmarks.report.Table.figure;

import dev.bloomguard.benchmarks.lookups.Application.Outcome;
import dev.bloomguard.benchmarks.lookups.Traffic.Keys;
import dev.bloomguard.benchmarks.lookups.Traffic.OutsideRows;
import dev.bloomguard.benchmarks.lookups.Traffic.Turn;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.benchmarks.setup.Callers;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.benchmarks.setup.MeteredServer.Kind;
import dev.bloomguard.benchmarks.setup.Relay;
import dev.bloomguard.benchmarks.setup.Trial;
import dev.bloomguard.testservers.Database;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.ToDoubleFunction;

/**
 * One application with its guard and without, on PostgreSQL and MySQL. The two share a JVM and take turns, and each ratio
 * is the median over the rounds.
 */
public final class ConfirmationReport {

    private static final int ROWS = Trial.scaled(200_000);
    private static final Duration LONGEST_WARM_UP = Trial.scaledMillis(25_000);
    private static final Duration WRITER_TURN = Trial.scaledMillis(1_200);
    private static final Duration TURN = Trial.scaledMillis(600);
    private static final int ROUNDS = 3;
    private static final int FLOOD_THREADS = 32;
    /** As many as Tomcat has. */
    private static final int REQUEST_THREADS = 200;

    private static final Duration BEFORE_STALL = Duration.ofSeconds(2);
    private static final Duration STALL = Duration.ofMillis(1_500);
    private static final Duration AFTER_STALL = Duration.ofSeconds(5);
    private static final Duration WINDOW = Duration.ofMillis(200);
    private static final double PROTECTED_SHARE = 0.02;

    private static final Traffic SERVICE = new Traffic(FLOOD_THREADS, Keys.ABSENT, Application::readOnlyService);
    private static final Traffic STEADY =
            new Traffic(REQUEST_THREADS, Keys.ABSENT_AT_A_STEADY_RATE, Application::guardedService);
    private static final Traffic IN_VIEW = new Traffic(
            FLOOD_THREADS,
            Keys.ABSENT,
            (application, key) -> application.lateInView(() -> application.readOnlyService(key)));

    private final ItemTable items;
    private final Table table;
    private String stall = "";

    private ConfirmationReport(MeteredServer server) {
        items = new ItemTable(server, ROWS, 0);
        table = new Table(
                server.kind().title,
                "pass",
                "queries for a key",
                "CPU for a key",
                "lookups a second",
                "outside rows rejected");
    }

    /** The same application twice. */
    private record Pair(Application guarded, Application unguarded) implements AutoCloseable {
        @Override
        public void close() {
            guarded.close();
            unguarded.close();
        }
    }

    private record Round(Turn ours, Turn unguarded) {}

    private record Answer(long time, boolean passed) {}

    public static String run() {
        List<String> results = new ArrayList<>();
        for (Kind kind : Trial.chosen("servers", List.of(Kind.POSTGRESQL, Kind.MYSQL))) {
            Progress.step(kind.title, () -> {
                try (MeteredServer server = new MeteredServer(kind, MeteredServer.USUAL_POOL_MIB)) {
                    ConfirmationReport report = new ConfirmationReport(server);
                    // The second server finds all but its driver compiled.
                    report.measure(results.isEmpty() ? LONGEST_WARM_UP : LONGEST_WARM_UP.dividedBy(2));
                    results.add(report.table + report.stall);
                }
            });
        }
        return String.join("\n", results);
    }

    private void measure(Duration longestWarmUp) throws IOException {
        try (Pair near = start(items.database)) {
            Application.warmUp(items, List.of(near.guarded(), near.unguarded()), longestWarmUp);
            compare("read-only service", near, SERVICE);
            compare("open-in-view", near, IN_VIEW);
            compare("5,000 keys a second", near, STEADY);
        }
        try (Relay relay = new Relay(items.server.port());
                Pair far = start(items.server.through(relay, items.database))) {
            relay.roundTrip(Duration.ofMillis(1));
            compare("misses in a loop, 1 thread", far, toRepository(1, Keys.ABSENT));
            compare("misses in a loop, 8 threads", far, toRepository(8, Keys.ABSENT));
            compare("rows just written", far, toRepository(8, Keys.JUST_WRITTEN));
            relay.roundTrip(Duration.ofMillis(20));
            Progress.step("a stall", () -> stall(far.guarded()));
            relay.roundTrip(Duration.ZERO);
        }
    }

    private static Traffic toRepository(int threads, Keys keys) {
        return new Traffic(threads, keys, Application::repository);
    }

    private Pair start(Database database) {
        return new Pair(
                new Application(items, database, Defence.DEFAULT, null),
                new Application(items, database, Defence.NO_GUARD, null));
    }

    private void compare(String situation, Pair pair, Traffic traffic) {
        Progress.step(situation, () -> {
            // The writer has a turn of its own, so that its statements are not counted as the cost of the other
            // lookups.
            OutsideRows outside = new OutsideRows();
            Callers writer = traffic.startWriter(pair.guarded(), items, WRITER_TURN, outside);
            traffic.run(pair.guarded(), items, "item", WRITER_TURN, outside);
            writer.await();
            traffic.run(pair.unguarded(), items, "item", TURN, new OutsideRows());

            List<Round> rounds = new ArrayList<>();
            for (int round = 0; round < ROUNDS; round++) {
                rounds.add(new Round(
                        traffic.run(pair.guarded(), items, "item", TURN, outside),
                        traffic.run(pair.unguarded(), items, "item", TURN, new OutsideRows())));
            }
            table.row(
                    situation,
                    percent(median(rounds, round -> round.ours().passedShare())),
                    beside(rounds, Turn::queriesPerKey, ""),
                    beside(rounds, Turn::cpuPerKey, " µs"),
                    beside(rounds, Turn::lookupsPerSecond, ""),
                    outside);
        });
    }

    private void stall(Application application) throws Exception {
        // The flood runs a little longer than it is watched, since the lock is not granted at once.
        Duration time = BEFORE_STALL.plus(STALL).plus(AFTER_STALL).plusMillis(500);
        Queue<Answer> answers = new ConcurrentLinkedQueue<>();
        OutsideRows outside = new OutsideRows();
        Callers writer = toRepository(REQUEST_THREADS, Keys.ABSENT).startWriter(application, items, time, outside);
        Callers flood = new Callers(REQUEST_THREADS, time, () -> {
            boolean passed = application.repository(items.absentKey()) != Outcome.REJECTED;
            return answers.add(new Answer(System.nanoTime(), passed));
        });
        Thread.sleep(BEFORE_STALL.toMillis());
        long began = System.nanoTime();
        items.stall(STALL);
        long ended = System.nanoTime();
        flood.await();
        writer.await();

        Duration unprotected = AFTER_STALL;
        while (!unprotected.isZero()
                && passedShare(answers, ended + unprotected.toNanos(), WINDOW) <= PROTECTED_SHARE) {
            unprotected = unprotected.minus(WINDOW);
        }
        stall = "\n"
                + new Table("a stall", "pass in the second before", "protects again after", "outside rows rejected")
                        .row(
                                "200 threads, 20 ms away",
                                percent(passedShare(answers, began, Duration.ofSeconds(1))),
                                (unprotected.equals(AFTER_STALL) ? "more than " : "")
                                        + figure(unprotected.toMillis() / 1e3) + " s",
                                outside);
    }

    /** The share that passed among the answers of a window. A window in which nobody got an answer is not protected. */
    private static double passedShare(Queue<Answer> answers, long end, Duration window) {
        return answers.stream()
                .filter(answer -> answer.time() <= end && answer.time() > end - window.toNanos())
                .mapToInt(answer -> answer.passed() ? 1 : 0)
                .average()
                .orElse(1);
    }

    /** Gives our figure, the unguarded one and their ratio, as in "10 / 40 µs: 0.25×". */
    private static String beside(List<Round> rounds, ToDoubleFunction<Turn> of, String unit) {
        return figure(median(rounds, round -> of.applyAsDouble(round.ours()))) + " / "
                + figure(median(rounds, round -> of.applyAsDouble(round.unguarded()))) + unit + ": "
                + figure(median(rounds, round -> of.applyAsDouble(round.ours()) / of.applyAsDouble(round.unguarded())))
                + "×";
    }

    private static double median(List<Round> rounds, ToDoubleFunction<Round> of) {
        return rounds.stream().mapToDouble(of).sorted().toArray()[ROUNDS / 2];
    }

    private static String percent(double share) {
        return figure(100 * share) + "%";
    }
}
