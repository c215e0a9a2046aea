package dev.bloomguard.benchmarks.memory;

import static dev.bloomguard.benchmarks.memory.Checks.MILLION;

import dev.bloomguard.benchmarks.report.Jmh;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.report.Table;
import java.util.stream.LongStream;
import org.openjdk.jmh.runner.RunnerException;

/** The in-memory filter beside Guava, DataSketches and FastFilter. */
public final class MemoryReport {

    private final Table table = Table.ofRatios();

    public String run() {
        Progress.step("absent longs", () -> {
            compare("absent `long`, 1M keys", "absentLong", Peer.GUAVA, Peer.DATASKETCHES, Peer.FASTFILTER);
        });
        Progress.step("absent texts", () -> {
            compare("absent UUID string, 1M keys", "absentText", Peer.GUAVA, Peer.DATASKETCHES);
        });
        Progress.step("batches", () -> {
            double atOnce = jmh("batchAtOnce").nanos();
            table.costs(
                    "batch check of 1,000, 20M keys",
                    atOnce,
                    "our single checks",
                    jmh("batchOneByOne").nanos(),
                    "ns");
        });
        Progress.step("the expiring filter", () -> {
            expiring("absent `long`", "absentOfKind");
            expiring("add of a `long` again", "addOfKind");
        });
        Progress.step("allocation", () -> {
            // JMH's own bookkeeping shows as a small fraction of a byte.
            long bytes = Math.round(jmh("absentText").bytesAllocated());
            table.row("allocation in a check of a `String`", bytes + " bytes", "", "");
        });
        return table + "\nOver 10,000,000 absent keys, in a filter of 1M:\n\n" + rates();
    }

    private void compare(String work, String method, Peer... peers) throws RunnerException {
        double ours = jmh(method).nanos();
        for (Peer peer : peers) {
            table.costs(work, ours, peer.title, jmh(method).with("peer", peer).nanos(), "ns");
        }
    }

    private void expiring(String work, String method) throws RunnerException {
        double expiring = jmh(method).with("expiring", true).nanos();
        table.costs(
                "expiring filter, " + work,
                expiring,
                "our fixed filter",
                jmh(method).nanos(),
                "ns");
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

    private static Jmh jmh(String method) {
        return new Jmh(Checks.class, method);
    }
}
