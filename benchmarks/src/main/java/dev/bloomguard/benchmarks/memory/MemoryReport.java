package dev.bloomguard.benchmarks.memory;

import static dev.bloomguard.benchmarks.memory.Checks.LARGE;
import static dev.bloomguard.benchmarks.memory.Checks.MILLION;

import dev.bloomguard.benchmarks.report.Chart;
import dev.bloomguard.benchmarks.report.Jmh;
import dev.bloomguard.benchmarks.report.Table;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.openjdk.jmh.runner.RunnerException;

/** The in-memory filter beside Guava, DataSketches and FastFilter. */
public final class MemoryReport {

    private final Table table = Table.ofRatios();
    private final Chart chart;

    public MemoryReport(Chart chart) {
        this.chart = chart;
    }

    public String run() throws RunnerException {
        double oneThread = absentLongs(MILLION, "1M");
        absentLongs(LARGE, "20M");
        aheadOfBoth("present `long`, 1M keys", "presentLong");
        aheadOfBoth("absent UUID string, 1M keys", "absentText");
        table.faster(
                "batch check of 1,000, 20M keys",
                jmh("batchAtOnce").nanos(),
                "our single checks",
                jmh("batchOneByOne").nanos(),
                "ns");
        building();
        table.faster(
                "absent `long`, two threads", jmh("absentLong").threads(2).nanos() / 2, "one thread", oneThread, "ns");
        allocation();
        return table + "\nOver 10,000,000 absent keys, in a filter of 1M:\n\n" + rates();
    }

    private double absentLongs(int keys, String size) throws RunnerException {
        Map<String, Double> nanos = new LinkedHashMap<>();
        for (Peer peer : Peer.values()) {
            nanos.put(
                    peer.title,
                    jmh("absentLong").with("peer", peer).with("keys", keys).nanos());
        }
        chart.group("Checking an absent key among " + size + ", at 0.1%", nanos);
        String work = "absent `long`, " + size + " keys";
        double ours = of(nanos, Peer.OURS);
        table.faster(work, ours, Peer.GUAVA.title, of(nanos, Peer.GUAVA), "ns");
        table.faster(work, ours, Peer.DATASKETCHES.title, of(nanos, Peer.DATASKETCHES), "ns");
        table.costs(work, ours, Peer.FASTFILTER.title, of(nanos, Peer.FASTFILTER), "ns");
        return ours;
    }

    private void aheadOfBoth(String work, String method) throws RunnerException {
        double ours = jmh(method).nanos();
        for (Peer peer : List.of(Peer.GUAVA, Peer.DATASKETCHES)) {
            table.faster(work, ours, peer.title, jmh(method).with("peer", peer).nanos(), "ns");
        }
    }

    private void building() throws RunnerException {
        double guava =
                jmh("buildOneByOne").with("peer", Peer.GUAVA).singleShots().nanos();
        table.faster(
                "building 20M keys, `addAll`",
                jmh("buildInBatches").singleShots().nanos(),
                "Guava",
                guava,
                "ns");
        table.faster(
                "building 20M keys, `add`", jmh("buildOneByOne").singleShots().nanos(), "Guava", guava, "ns");
    }

    private void allocation() throws RunnerException {
        double most = 0;
        for (String method : List.of("absentLong", "absentText", "absentUuid")) {
            most = Math.max(most, jmh(method).bytesAllocated());
        }
        // JMH's own bookkeeping shows as a small fraction of a byte.
        table.row("allocation in a check of a `long`, `String` or `UUID`", Math.round(most) + " bytes", "", "");
    }

    private static Table rates() {
        Table rates = new Table("filter", "bits a key", "measured error rate");
        for (Peer peer : Peer.values()) {
            Peer.Built filter = peer.ofLongs(Keys.longs(MILLION));
            long passed =
                    LongStream.range(-10L * MILLION, 0).filter(filter.check()).count();
            rates.row(peer.title, (double) filter.bits() / MILLION, Table.percent(passed / (10.0 * MILLION)));
        }
        return rates;
    }

    private static double of(Map<String, Double> nanos, Peer peer) {
        return Objects.requireNonNull(nanos.get(peer.title));
    }

    private static Jmh jmh(String method) {
        return new Jmh(Checks.class, method);
    }
}
