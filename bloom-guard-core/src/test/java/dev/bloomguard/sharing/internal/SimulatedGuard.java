package dev.bloomguard.sharing.internal;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;

/** A guard whose filter is an exact set, so that no false positive hides a missed key. */
final class SimulatedGuard implements Learner {

    static final Duration OVERLAP = Duration.ofSeconds(5);

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Recent(long at, long[] hashes) {}

    private final LongSupplier clock;
    private final int format;
    private final Deque<Recent> recent = new ArrayDeque<>();

    /** The hashes of the committed rows that the filter lacks. */
    private final Set<Long> lacking = new HashSet<>();

    private Set<Long> filter = new HashSet<>();
    private Set<Long> next;
    private int rowsScanned;
    long generation = ReadLease.NO_GENERATION;
    boolean knowsFormat;
    boolean wantsScan;

    SimulatedGuard(LongSupplier clock, int format) {
        this.clock = clock;
        this.format = format;
    }

    long hash(long key) {
        return key * 4 + format;
    }

    boolean lacksARow() {
        return !lacking.isEmpty();
    }

    void seeCommit(List<Long> keys) {
        keys.stream().map(this::hash).filter(hash -> !filter.contains(hash)).forEach(lacking::add);
    }

    boolean isScanning() {
        return next != null;
    }

    /** The scan's snapshot holds the rows committed so far. */
    void beginScan(List<Long> rows) {
        wantsScan = false;
        next = new HashSet<>();
        rowsScanned = rows.size();
        long since = clock.getAsLong() - OVERLAP.toNanos();
        recent.removeIf(old -> old.at < since);
        recent.forEach(keys -> add(keys.hashes, next));
    }

    void endScan(List<Long> rows, long ofGeneration) {
        filter = next;
        next = null;
        generation = ofGeneration;
        lacking.clear();
        seeCommit(rows.subList(rowsScanned, rows.size()));
    }

    @Override
    public void learn(long[] hashes) {
        if (hashes.length > 0) {
            recent.add(new Recent(clock.getAsLong(), hashes));
            add(hashes, filter);
            add(hashes, isScanning() ? next : filter);
        }
        for (long hash : hashes) {
            lacking.remove(hash);
        }
    }

    private static void add(long[] hashes, Set<Long> set) {
        for (long hash : hashes) {
            set.add(hash);
        }
    }

    @Override
    public void rebuild() {
        wantsScan = true;
    }

    @Override
    public String name() {
        return "simulated";
    }

    @Override
    public Duration overlap() {
        return OVERLAP;
    }

    @Override
    public String formatId() {
        return knowsFormat ? "format-" + format : UNKNOWN_FORMAT;
    }
}
