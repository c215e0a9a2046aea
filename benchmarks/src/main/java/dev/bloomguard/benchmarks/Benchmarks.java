package dev.bloomguard.benchmarks;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.benchmarks.filters.RedissonComparison;
import dev.bloomguard.benchmarks.flood.FloodReport;
import dev.bloomguard.benchmarks.guard.HandOverReport;
import dev.bloomguard.benchmarks.guard.ProxyReport;
import dev.bloomguard.benchmarks.guard.SharingReport;
import dev.bloomguard.benchmarks.guard.StartUpReport;
import dev.bloomguard.benchmarks.guard.WarmUpReport;
import dev.bloomguard.benchmarks.lookups.ConfirmationReport;
import dev.bloomguard.benchmarks.lookups.KeyLogReport;
import dev.bloomguard.benchmarks.memory.MemoryReport;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.writes.WritesReport;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Runs the named sections, or all, and writes each between its markers in the performance page. An argument {@code
 * -Dname=value} sets a system property and makes the run a trial, which only prints.
 */
final class Benchmarks {

    private static final Path PAGE = Path.of("docs/performance.md");
    private static final Path CHART = Path.of("docs/images/speed.svg");

    private Benchmarks() {}

    public static void main(String[] args) throws IOException {
        List<String> named =
                Arrays.stream(args).filter(arg -> !arg.startsWith("-D")).toList();
        Arrays.stream(args).filter(arg -> arg.startsWith("-D")).forEach(Benchmarks::setProperty);
        boolean trial = named.size() < args.length;

        Map<String, Callable<String>> sections = new LinkedHashMap<>();
        sections.put("flood", () -> FloodReport.run(trial ? Path.of("benchmarks/target/trial.svg") : CHART));
        sections.put("confirmation", ConfirmationReport::run);
        sections.put("writes", WritesReport::run);
        sections.put("key-log", KeyLogReport::run);
        sections.put("start-up", StartUpReport::run);
        sections.put("warm-up", WarmUpReport::run);
        sections.put("proxy", ProxyReport::run);
        sections.put("sharing", SharingReport::run);
        sections.put("hand-over", HandOverReport::run);
        sections.put("memory", () -> new MemoryReport().run());
        sections.put("bitmap", () -> new RedissonComparison().run());
        if (!sections.keySet().containsAll(named)) {
            throw new IllegalArgumentException("The sections are " + sections.keySet() + ".");
        }

        for (String name : named.isEmpty() ? sections.keySet() : named) {
            String results = run(name, requireNonNull(sections.get(name)));
            if (!trial) {
                write(name, results);
                write("hardware", hardware());
            }
        }
        Progress.print("Failed: " + Progress.failures());
        // The clients of a measurement that has failed may keep the JVM alive.
        System.exit(Progress.failures().isEmpty() ? 0 : 1);
    }

    /** What has failed is named below the tables, so that the page neither hides it nor keeps an old figure. */
    private static String run(String name, Callable<String> section) {
        Progress.print("Section " + name);
        int earlier = Progress.failures().size();
        String tables = Progress.attempt(name, () -> "\n" + section.call()).orElse("\n");
        List<String> failed = Progress.failures().stream().skip(earlier).toList();
        return tables.substring(1)
                + (failed.isEmpty() ? "" : "\nFailed in this run: " + String.join("; ", failed) + ".\n");
    }

    private static void setProperty(String argument) {
        String[] parts = argument.substring("-D".length()).split("=", 2);
        System.setProperty(parts[0], parts.length > 1 ? parts[1] : "");
    }

    private static void write(String section, String results) throws IOException {
        String page = Files.readString(PAGE);
        String opening = "<!-- " + section + " -->\n";
        Files.writeString(
                PAGE,
                page.substring(0, page.indexOf(opening) + opening.length())
                        + results
                        + page.substring(page.indexOf("<!-- /" + section + " -->")));
    }

    private static String hardware() throws IOException {
        var system = ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class);
        String processor = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse(system.getArch());
        return "Hardware: " + processor + ", " + system.getAvailableProcessors() + " cores, "
                + Math.round(system.getTotalMemorySize() / 0x1p30) + " GiB, " + system.getName() + ", Java "
                + System.getProperty("java.version") + ".\n";
    }
}
