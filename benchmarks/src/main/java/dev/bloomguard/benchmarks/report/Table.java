package dev.bloomguard.benchmarks.report;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** A Markdown table. */
public final class Table {

    private final StringBuilder text = new StringBuilder();

    public Table(String... headings) {
        row((Object[]) headings);
        text.append("| --- ".repeat(headings.length)).append("|\n");
    }

    /** A table for {@link #faster} and {@link #within}. */
    public static Table ofTargets() {
        return new Table("work", "ours", "beside", "ratio", "target", "met");
    }

    public Table row(Object... cells) {
        text.append(Arrays.stream(cells)
                .map(cell -> cell instanceof Number number ? figure(number) : cell.toString())
                .collect(Collectors.joining(" | ", "| ", " |\n")));
        return this;
    }

    /** Compares two times, where ours should be at least {@code target} times as fast. */
    public void faster(String work, double ours, String peer, double theirs, String unit, double target) {
        double ratio = theirs / ours;
        row(
                work,
                figure(ours) + " " + unit,
                peer + ": " + figure(theirs) + " " + unit,
                figure(ratio) + "× as fast",
                "≥ " + figure(target),
                met(ratio >= target));
    }

    /** Compares two costs, where ours should be at most {@code target} times theirs. */
    public void within(String work, double ours, String peer, double theirs, String unit, double target) {
        double ratio = ours / theirs;
        row(
                work,
                figure(ours) + " " + unit,
                peer + ": " + figure(theirs) + " " + unit,
                figure(ratio) + "× as much",
                "≤ " + figure(target),
                met(ratio <= target));
    }

    public static String met(boolean met) {
        return met ? "yes" : "**no**";
    }

    public static String percent(double share) {
        return String.format(Locale.ROOT, "%.3f%%", 100 * share);
    }

    public static String figure(Number number) {
        double value = number.doubleValue();
        int decimals = value >= 100 || value == Math.rint(value) ? 0 : value >= 10 ? 1 : 2;
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
