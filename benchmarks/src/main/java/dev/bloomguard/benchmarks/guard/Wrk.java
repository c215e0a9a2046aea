package dev.bloomguard.benchmarks.guard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bloomguard.testservers.Programs;
import java.io.IOException;
import java.util.Arrays;

/** One bounded run of wrk against the sample. */
record Wrk(Process process) {

    record Result(long requests, double perSecond, double p99Millis, long notFound) {}

    static Wrk start(String url, int connections, int seconds, String prefix, int keys) throws IOException {
        return new Wrk(new ProcessBuilder(
                        Programs.require("wrk").toString(),
                        "-t1",
                        "-c" + connections,
                        "-d" + seconds + "s",
                        "--timeout=10s",
                        "-sbenchmarks/src/main/wrk/keys.lua",
                        url,
                        "--",
                        prefix,
                        Integer.toString(keys))
                .redirectErrorStream(true)
                .start());
    }

    Result await() throws IOException {
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        long[] figures = output.lines()
                .filter(line -> line.startsWith("result "))
                .flatMap(line -> Arrays.stream(line.split(" ")).skip(1))
                .mapToLong(Long::parseLong)
                .toArray();
        if (figures.length == 0 || figures[4] > 0) {
            throw new IllegalStateException("wrk failed:\n" + output);
        }
        return new Result(figures[0], figures[0] * 1e6 / figures[1], figures[2] / 1e3, figures[3]);
    }
}
