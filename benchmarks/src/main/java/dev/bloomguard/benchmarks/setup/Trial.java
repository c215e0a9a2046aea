package dev.bloomguard.benchmarks.setup;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The system properties with which a trial runs only a part of a section, or runs it smaller. */
public final class Trial {

    private static final double SCALE = Double.parseDouble(System.getProperty("scale", "1"));

    private Trial() {}

    public static int scaled(int count) {
        return (int) Math.max(1, count * SCALE);
    }

    /** No time shrinks below 300 ms, in which the slowest thing measured happens a few times. */
    public static Duration scaledMillis(int millis) {
        return Duration.ofMillis(Math.max(Math.min(millis, 300), scaled(millis)));
    }

    /** Those that the property names, as in {@code -Dservers=postgresql,mysql}, and without the property all. */
    public static <T> List<T> chosen(String property, List<T> all) {
        String setting = System.getProperty(property);
        if (setting == null) {
            return all;
        }
        List<String> known =
                all.stream().map(one -> one.toString().toLowerCase(Locale.ROOT)).toList();
        List<String> names = List.of(setting.split(","));
        if (!known.containsAll(names)) {
            throw new IllegalArgumentException("-D" + property + " takes any of " + String.join(",", known) + ".");
        }
        return names.stream().map(name -> all.get(known.indexOf(name))).toList();
    }
}
