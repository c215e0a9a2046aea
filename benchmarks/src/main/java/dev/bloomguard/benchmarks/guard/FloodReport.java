package dev.bloomguard.benchmarks.guard;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.testservers.ChildJvm;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.stream.Stream;

/** The sample on PostgreSQL under an HTTP flood of distinct absent keys, while one client looks up real products. */
public final class FloodReport {

    private static final int WARM_UP_SECONDS = 25;
    private static final int SECONDS = 10;
    private static final int CONNECTIONS = 32;
    private static final String UNGUARDED = "--bloom-guard.enabled=false";

    private final Database database = Postgres.shared().newDatabase();
    private final Table table = new Table(
            "defence",
            "absent lookups a second",
            "their queries",
            "share that reached the database",
            "p99 of real lookups");

    public String run() throws IOException {
        flood("none", UNGUARDED);
        flood("cached nulls", UNGUARDED, "--sample.cache-misses=true");
        try (RedisServer redis = RedisServer.start()) {
            flood("Redisson's `RBloomFilter`", UNGUARDED, "--hand-written=" + redis.address());
        }
        Leak ours = flood("bloom-guard");
        long allowed = Math.round(0.001 * ours.lookups()) + 10 * (SECONDS + 1);
        return table + "\nThe error rate and the audit allow " + allowed + " queries. Met: "
                + Table.met(ours.queries() <= allowed) + ".\n";
    }

    private record Leak(long lookups, long queries) {}

    private Leak flood(String defence, String... settings) throws IOException {
        Stream<String> common = Stream.of(
                "--spring.profiles.active=postgres",
                "--server.port=0",
                "--server.tomcat.max-keep-alive-requests=-1",
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=" + database.user(),
                "--spring.datasource.password=" + database.password());
        String[] args = Stream.concat(common, Stream.of(settings)).toArray(String[]::new);
        try (ChildJvm sample =
                ChildJvm.start(FloodedSample.class, List.of("-Xmx1g", "-XX:TieredStopAtLevel=4"), args)) {
            String url =
                    "http://127.0.0.1:" + sample.awaitLine(FloodedSample.READY).substring(FloodedSample.READY.length());
            both(url, WARM_UP_SECONDS, "WARM-");
            List<Wrk.Result> results = both(url, SECONDS, "ABSENT-");

            // Real lookups make queries too, so the flood's own are counted in a run without them.
            long before = queries(url);
            long lookups = absent(url, SECONDS, "ALONE-").await().requests();
            Leak leak = new Leak(lookups, queries(url) - before);
            table.row(
                    defence,
                    results.get(0).perSecond(),
                    leak.queries(),
                    Table.percent((double) leak.queries() / lookups),
                    Table.figure(results.get(1).p99Millis()) + " ms");
            return leak;
        }
    }

    private static List<Wrk.Result> both(String url, int seconds, String prefix) throws IOException {
        Wrk absent = absent(url, seconds, prefix);
        Wrk.Result real =
                Wrk.start(url, 1, seconds, "SKU-", FloodedSample.PRODUCTS).await();
        if (real.notFound() > 0) {
            throw new IllegalStateException(real.notFound() + " real products were not found.");
        }
        return List.of(absent.await(), real);
    }

    private static Wrk absent(String url, int seconds, String prefix) throws IOException {
        return Wrk.start(url, CONNECTIONS, seconds, prefix, 1_000_000_000);
    }

    private static long queries(String url) throws IOException {
        try (var reading = URI.create(url + "/api/demo").toURL().openStream()) {
            return new ObjectMapper().readTree(reading).get("queries").asLong();
        }
    }
}
