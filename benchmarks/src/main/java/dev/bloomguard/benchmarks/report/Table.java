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

    /** A table for {@link #faster} and {@link #costs}. */
    public static Table ofRatios() {
        return new Table("work", "ours", "beside", "ratio");
    }

    public Table row(Object... cells) {
        text.append(Arrays.stream(cells)
                .map(cell -> cell instanceof Number number ? figure(number) : cell.toString())
                .collect(Collectors.joining(" | ", "| ", " |\n")));
        return this;
    }

    /** Compares two times, and says how many times as fast ours is. */
    public void faster(String work, double ours, String peer, double theirs, String unit) {
        compare(work, ours, peer, theirs, unit, figure(theirs / ours) + "× faster");
    }

    /** Compares two costs, and gives ours as a multiple of theirs. */
    public void costs(String work, double ours, String peer, double theirs, String unit) {
        compare(work, ours, peer, theirs, unit, figure(ours / theirs) + "×");
    }

    private void compare(String work, double ours, String peer, double theirs, String unit, String ratio) {
        row(work, figure(ours) + " " + unit, peer + ": " + figure(theirs) + " " + unit, ratio);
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
