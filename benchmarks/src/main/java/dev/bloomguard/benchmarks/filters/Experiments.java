package dev.bloomguard.benchmarks.filters;

import dev.bloomguard.testservers.RedisServer;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** What the experiments have in common. */
final class Experiments {

    /** A busy machine must make a run slow, not make it fail. */
    static final int TIMEOUT_MILLIS = 120_000;

    private Experiments() {}

    static RedissonClient connect(RedisServer server) {
        Config config = new Config();
        config.useSingleServer()
                .setAddress(server.address())
                .setTimeout(TIMEOUT_MILLIS)
                .setPingConnectionInterval(0);
        return Redisson.create(config);
    }

    static String url(long number) {
        return "https://example.com/page/" + number;
    }

    static List<String> urls(long from, int count) {
        return LongStream.range(from, from + count).mapToObj(Experiments::url).toList();
    }

    static long countTrue(boolean[] answers) {
        return IntStream.range(0, answers.length).filter(i -> answers[i]).count();
    }

    static double seconds(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    /** A number from the server's INFO. */
    static double info(RedisServer server, String field) {
        return server.cli("INFO")
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .mapToDouble(line -> Double.parseDouble(line.substring(field.length() + 1)))
                .findFirst()
                .orElseThrow();
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static void print(String format, Object... values) {
        System.out.println(String.format(Locale.ROOT, format, values));
    }
}
