package dev.bloomguard.filter.internal;

import java.time.Duration;

/**
 * How keys age out, in memory and in Redis. Time is cut into slices of half a window, each with bits of its own. An add
 * writes to the current slice, and a check reads that one and the two before it. So a key that is added as a slice ends
 * stays for one window, and one that is added as it begins stays for one and a half.
 */
public final class Slices {

    /** The number of slices that a check reads. */
    public static final int LIVE = 3;

    private static final Duration MAX_WINDOW = Duration.ofDays(36_500);

    private Slices() {}

    /** Refuses numbers that no expiring filter can have. */
    public static void check(long keysPerWindow, double errorRate, Duration window) {
        Layout.check(keysPerWindow, errorRate);
        if (window.compareTo(Duration.ofMillis(1)) < 0 || window.compareTo(MAX_WINDOW) > 0) {
            throw new IllegalArgumentException("The window must be between 1 ms and 100 years, but is " + window
                    + ". For \"seen in the last hour\", write Duration.ofHours(1).");
        }
    }

    /** The length of a slice, in the unit of the window. */
    public static long length(long window) {
        return (window + 1) / 2;
    }

    /**
     * The error rate that one slice must keep with a whole window's keys in it, since they may all come at once. A key
     * has the same bits in every slice. Two slices in a row make one window, so together they pass no more than one full
     * slice would, and the third passes at most as much again.
     */
    public static double errorRateOfEach(double errorRate) {
        return errorRate / 2;
    }
}
