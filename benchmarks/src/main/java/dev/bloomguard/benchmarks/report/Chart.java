package dev.bloomguard.benchmarks.report;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** A bar chart, as SVG. */
public final class Chart {

    private static final int LABELS = 240;
    private static final int BARS = 390;

    private final StringBuilder body = new StringBuilder();
    private int y = 6;

    /** The first so many bars are ours, and stand out. */
    public void group(String title, Map<String, Double> bars, int ours) {
        y += 26;
        body.append(String.format(Locale.ROOT, "<text x='16' y='%d' font-weight='600'>%s</text>\n", y, title));
        y += 10;
        double longest = Math.max(1, Collections.max(bars.values()));
        int drawn = 0;
        for (Map.Entry<String, Double> bar : bars.entrySet()) {
            int width = (int) Math.max(2, BARS * bar.getValue() / longest);
            body.append(String.format(
                    Locale.ROOT,
                    "<text x='16' y='%d'>%s</text><rect x='%d' y='%d' width='%d' height='16' fill='%s'/>"
                            + "<text x='%d' y='%1$d'>%s</text>\n",
                    y + 13,
                    bar.getKey(),
                    LABELS,
                    y,
                    width,
                    drawn++ < ours ? "#1a7f5a" : "#9aa5b1",
                    LABELS + width + 6,
                    Table.figure(bar.getValue())));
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
