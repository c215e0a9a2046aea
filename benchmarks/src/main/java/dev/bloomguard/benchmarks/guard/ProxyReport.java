package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.benchmarks.guard.ProxyCalls.Advice;
import dev.bloomguard.benchmarks.report.Jmh;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.testservers.RedisServer;
import org.openjdk.jmh.runner.RunnerException;

/** A rejection through the Spring proxy, beside an empty interceptor and hand-written aspects. */
public final class ProxyReport {

    private ProxyReport() {}

    public static String run() throws RunnerException {
        Table table = Table.ofRatios();
        compare(table, "byId", "`#id`");
        compare(table, "byRequest", "`#request.id`");
        try (RedisServer redis = RedisServer.start()) {
            table.faster(
                    "a rejection with Redis sharing",
                    call("byId", Advice.OURS_SHARED)
                            .with("redis", redis.address())
                            .nanos(),
                    "aspect over `RBloomFilter`",
                    call("byId", Advice.REDISSON_ASPECT)
                            .with("redis", redis.address())
                            .nanos(),
                    "ns");
        }
        return table.toString();
    }

    private static void compare(Table table, String method, String key) throws RunnerException {
        double ours = call(method, Advice.OURS).nanos();
        double aspect = call(method, Advice.GUAVA_ASPECT).nanos();
        double empty = call(method, Advice.EMPTY).nanos();
        table.faster("a rejection, key " + key, ours, "aspect over Guava", aspect, "ns");
        table.costs("a rejection, key " + key, ours, "empty interceptor", empty, "ns");
    }

    private static Jmh call(String method, Advice advice) {
        return new Jmh(ProxyCalls.class, method).longWarmUp().with("advice", advice);
    }
}
