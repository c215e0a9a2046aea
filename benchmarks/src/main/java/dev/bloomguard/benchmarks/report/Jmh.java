package dev.bloomguard.benchmarks.report;

import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** One JMH benchmark, run in a JVM of its own. */
public final class Jmh {

    private final ChainedOptionsBuilder options;
    private final StringBuilder label;
    private Mode mode = Mode.AverageTime;

    public Jmh(Class<?> type, String method) {
        label = new StringBuilder(method);
        options = new OptionsBuilder()
                .include(Pattern.quote(type.getName() + "." + method) + "$")
                .timeUnit(TimeUnit.NANOSECONDS)
                .warmupIterations(4)
                .warmupTime(TimeValue.milliseconds(400))
                .measurementIterations(15)
                .measurementTime(TimeValue.milliseconds(150))
                .forks(1)
                .jvmArgs("-Xms768m", "-Xmx768m", "-XX:+AlwaysPreTouch")
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT);
    }

    public Jmh with(String parameter, Object value) {
        options.param(parameter, value.toString());
        label.append(' ').append(value);
        return this;
    }

    public Jmh threads(int threads) {
        options.threads(threads);
        return this;
    }

    /** For code that takes longer to reach its steady state. */
    public Jmh longWarmUp() {
        options.warmupIterations(8);
        return this;
    }

    /** For code whose steady state differs from one JVM to the next. */
    public Jmh forks(int jvms) {
        options.forks(jvms);
        return this;
    }

    /** For work that takes a second or more. */
    public Jmh singleShots() {
        mode = Mode.SingleShotTime;
        options.warmupIterations(1).measurementIterations(3);
        return this;
    }

    /** The median iteration's time for one operation. */
    public double nanos() throws RunnerException {
        double nanos = run().getPrimaryResult().getStatistics().getPercentile(50);
        System.out.println("  " + label + ": " + Table.figure(nanos) + " ns");
        return nanos;
    }

    public double bytesAllocated() throws RunnerException {
        options.addProfiler(GCProfiler.class);
        return Objects.requireNonNull(run().getSecondaryResults().get("gc.alloc.rate.norm"))
                .getScore();
    }

    private RunResult run() throws RunnerException {
        return new Runner(options.mode(mode).build()).runSingle();
    }
}
