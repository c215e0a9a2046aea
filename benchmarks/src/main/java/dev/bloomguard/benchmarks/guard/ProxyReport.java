package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.benchmarks.guard.ProxyCalls.Advice;
import dev.bloomguard.benchmarks.guard.ProxyCalls.Keys;
import dev.bloomguard.benchmarks.report.Jmh;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.report.Table;
import dev.bloomguard.testservers.RedisServer;
import java.util.List;
import org.openjdk.jmh.runner.RunnerException;

/** Calls through the Spring proxy, beside an empty interceptor and hand-written aspects. */
public final class ProxyReport {

    private final Table table = Table.ofRatios();

    /** The times of a rejection by {@code #id} and of that call through an empty interceptor, which later rows stand beside. */
    private final double rejection;

    private final double empty;

    private ProxyReport() throws RunnerException {
        rejection = call("byId", Advice.OURS).forks(2).nanos();
        empty = call("byId", Advice.EMPTY).forks(2).nanos();
    }

    public static String run() throws RunnerException {
        return new ProxyReport().measure();
    }

    private String measure() {
        Progress.step("proxy, #id", () -> compare("byId", "`#id`", rejection, empty));
        Progress.step(
                "proxy, #request.id",
                () -> compare(
                        "byRequest",
                        "`#request.id`",
                        call("byRequest", Advice.OURS).forks(2).nanos(),
                        call("byRequest", Advice.EMPTY).forks(2).nanos()));
        besideEmpty("a present key", "present", Keys.NUMBERS);
        besideEmpty("a rejection, key `{#tenant, #id}`", "composite", Keys.COMPOSITE);
        besideEmpty("a rejection, `collated` e-mail address", "collated", Keys.COLLATED);
        besideEmpty("a rejection in a future", "future", Keys.NUMBERS);
        besideEmpty("a rejection in a `Mono`, with its subscription", "mono", Keys.NUMBERS);
        for (int size : List.of(10, 10_000)) {
            String work = "each key in a list of " + Table.figure(size) + ", half of them absent";
            Progress.step(
                    work,
                    () -> table.costs(
                            work,
                            call("collection", Advice.OURS).with("size", size).nanos() / size,
                            "a single rejection",
                            rejection,
                            "ns"));
        }
        Progress.step("proxy, Redis", this::compareSharing);
        return table.toString();
    }

    private void compare(String method, String key, double ours, double emptyInterceptor) throws RunnerException {
        String work = "a rejection, key " + key;
        table.costs(work, ours, "empty interceptor", emptyInterceptor, "ns");
        table.faster(
                work,
                ours,
                "aspect over Guava",
                call(method, Advice.GUAVA_ASPECT).nanos(),
                "ns");
    }

    private void besideEmpty(String work, String method, Keys keys) {
        Progress.step(
                work,
                () -> table.costs(
                        work, call(method, Advice.OURS).with("keys", keys).nanos(), "empty interceptor", empty, "ns"));
    }

    private void compareSharing() throws RunnerException {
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
    }

    private static Jmh call(String method, Advice advice) {
        return new Jmh(ProxyCalls.class, method).longWarmUp().with("advice", advice);
    }
}
