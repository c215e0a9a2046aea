package dev.bloomguard.benchmarks.report;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** A bar chart of times, as SVG. The first bar of each group is ours. */
public final class Chart {

    private static final int LABELS = 190;
    private static final int BARS = 430;

    private final StringBuilder body = new StringBuilder();
    private int y = 6;

    public void group(String title, Map<String, Double> nanos) {
        y += 26;
        body.append(String.format(Locale.ROOT, "<text x='16' y='%d' font-weight='600'>%s</text>\n", y, title));
        y += 10;
        double longest = Collections.max(nanos.values());
        String colour = "#1a7f5a";
        for (Map.Entry<String, Double> bar : nanos.entrySet()) {
            int width = (int) Math.max(2, BARS * bar.getValue() / longest);
            body.append(String.format(
                    Locale.ROOT,
                    "<text x='16' y='%d'>%s</text><rect x='%d' y='%d' width='%d' height='16' fill='%s'/>"
                            + "<text x='%d' y='%1$d'>%s ns</text>\n",
                    y + 13,
                    bar.getKey(),
                    LABELS,
                    y,
                    width,
                    colour,
                    LABELS + width + 6,
                    Table.figure(bar.getValue())));
            colour = "#9aa5b1";
            y += 22;
        }
    }

    @Override
    public String toString() {
        return "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='" + (y + 12)
                + "' font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n" + body
                + "</svg>\n";
    }
}
