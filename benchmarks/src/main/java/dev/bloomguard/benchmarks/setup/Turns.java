package dev.bloomguard.benchmarks.setup;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Lets contestants take short turns, so that the compiler and the machine's noise favour none of them. */
public final class Turns {

    /** The medians of one contestant's results, and of their ratios to the first contestant's in the same round. */
    public record Median(double result, double ratio) {}

    private Turns() {}

    /** A quarter as many rounds go before the counted ones, as a warm-up. */
    public static List<Median> take(int rounds, List<Callable<Double>> contestants) throws Exception {
        double[][] results = new double[contestants.size()][rounds];
        for (int round = -rounds / 4; round < rounds; round++) {
            for (int turn = 0; turn < contestants.size(); turn++) {
                int next = Math.floorMod(round + turn, contestants.size());
                results[next][Math.max(0, round)] = contestants.get(next).call();
            }
        }
        return Arrays.stream(results)
                .map(own -> new Median(
                        median(Arrays.stream(own)),
                        median(IntStream.range(0, rounds).mapToDouble(round -> own[round] / results[0][round]))))
                .toList();
    }

    private static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return sorted[sorted.length / 2];
    }
}
