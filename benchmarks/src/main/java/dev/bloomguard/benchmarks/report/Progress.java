package dev.bloomguard.benchmarks.report;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;

/** Prints what has been measured, and keeps one failed measurement from ending the run. */
public final class Progress {

    /** What a table shows in place of a figure that could not be measured. */
    public static final String FAILED = "failed";

    private static final long START = System.nanoTime();
    private static final List<String> FAILURES = new CopyOnWriteArrayList<>();

    /** A measurement that puts its result into a table itself. */
    public interface Step {
        void run() throws Exception;
    }

    private Progress() {}

    public static void print(String line) {
        long seconds = NANOSECONDS.toSeconds(System.nanoTime() - START);
        System.out.printf(Locale.ROOT, "%2d:%02d %s%n", seconds / 60, seconds % 60, line);
    }

    /** Prints and returns the result. If the measurement throws, it notes the name among the failures and returns none. */
    public static <T> Optional<T> attempt(String name, Callable<T> measurement) {
        try {
            T result = measurement.call();
            print(name + ": " + result);
            return Optional.of(result);
        } catch (Exception failure) {
            print(name + " FAILED");
            failure.printStackTrace(System.out);
            FAILURES.add(name);
            return Optional.empty();
        }
    }

    public static void step(String name, Step step) {
        attempt(name, () -> {
            step.run();
            return "done";
        });
    }

    /** The names of all measurements that have failed so far, in their order. */
    public static List<String> failures() {
        return List.copyOf(FAILURES);
    }
}
