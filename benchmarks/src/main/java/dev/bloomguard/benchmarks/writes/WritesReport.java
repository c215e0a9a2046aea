package dev.bloomguard.benchmarks.writes;

import dev.bloomguard.benchmarks.report.Grid;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.MeteredServer;
import dev.bloomguard.benchmarks.setup.MeteredServer.Kind;
import dev.bloomguard.benchmarks.setup.Trial;
import java.util.List;

/** Single-row transactions on PostgreSQL, under the sharings that watch the application's writes and under the default. */
public final class WritesReport {

    private static final int THREADS = 8;

    private WritesReport() {}

    public static String run() throws Exception {
        Grid grid = new Grid("throughput against no guard");
        try (MeteredServer server = new MeteredServer(Kind.POSTGRESQL, MeteredServer.USUAL_POOL_MIB)) {
            for (Shop.Access access : Shop.Access.values()) {
                String name = access == Shop.Access.JPA ? "JPA" : "MyBatis";
                try (Shops shops = new Shops(server, access, List.of(Defence.DEFAULT, Defence.NONE, Defence.REDIS))) {
                    shops.warmUp(Trial.scaledMillis(10_000));
                    shops.compare(grid, name + " inserts, 1 thread", 1, Shop::insert);
                    shops.compare(grid, name + " inserts, 8 threads", THREADS, Shop::insert);
                    shops.compare(grid, name + " updates of another column, 1 thread", 1, Shop::update);
                }
            }
        }
        return grid.toString();
    }
}
