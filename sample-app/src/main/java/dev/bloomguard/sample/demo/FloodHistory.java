package dev.bloomguard.sample.demo;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import dev.bloomguard.sample.demo.Flood.Stage;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.GeneratedKeyHolder;
import org.springframework.jdbc.support.KeyHolder;
import org.springframework.stereotype.Component;

/** This instance's latest floods. A table keeps them over a restart; reading them needs no database. */
@Component
@DependsOnDatabaseInitialization
class FloodHistory {
    private static final Logger log = LoggerFactory.getLogger(FloodHistory.class);
    private static final int KEPT = 10;

    private final ConcurrentNavigableMap<Long, Flood> byNumber = new ConcurrentSkipListMap<>();
    private final JdbcClient jdbc;
    private final int port;

    FloodHistory(DataSource dataSource, @Value("${server.port:8080}") int port) throws SQLException {
        // Going straight to the pool keeps this bookkeeping out of the queries that a flood is measured by.
        this.jdbc = JdbcClient.create(dataSource.unwrap(HikariDataSource.class));
        this.port = port;
        // A process that is killed leaves its flood marked as running.
        jdbc.sql("select * from flood where port = ? order by number desc limit ?")
                .params(port, KEPT)
                .query(Flood.class)
                .list()
                .forEach(flood -> remember(
                        flood.stage() == Stage.RUNNING
                                ? flood.at(Stage.INTERRUPTED, flood.lookups(), flood.queries(), flood.guardStatements())
                                : flood));
    }

    Flood begin(boolean guarded, boolean careful, long planned) {
        long now = System.currentTimeMillis();
        KeyHolder number = new GeneratedKeyHolder();
        jdbc.sql("""
                insert into flood (port, started_at, guarded, careful, planned, stage, lookups, queries)
                values (?, ?, ?, ?, ?, 'RUNNING', 0, 0)
                """).params(port, now, guarded, careful, planned).update(number, "number");
        Flood flood = new Flood(
                requireNonNull(number.getKey()).longValue(), now, guarded, careful, planned, Stage.RUNNING, 0, 0, 0);
        remember(flood);
        return flood;
    }

    void update(Flood flood) {
        remember(flood);
        try {
            jdbc.sql("update flood set stage = ?, lookups = ?, queries = ?, guard_statements = ? where number = ?")
                    .params(
                            flood.stage().name(),
                            flood.lookups(),
                            flood.queries(),
                            flood.guardStatements(),
                            flood.number())
                    .update();
        } catch (DataAccessException e) {
            log.warn("The flood's progress was not stored, so a restart will show less of it", e);
        }
    }

    /** The oldest comes first. */
    List<Flood> all() {
        return List.copyOf(byNumber.values());
    }

    @Nullable
    Flood latest() {
        var last = byNumber.lastEntry();
        return last == null ? null : last.getValue();
    }

    @Nullable
    Flood running() {
        Flood latest = latest();
        return latest != null && latest.stage() == Stage.RUNNING ? latest : null;
    }

    private void remember(Flood flood) {
        byNumber.put(flood.number(), flood);
        if (byNumber.size() > KEPT) {
            byNumber.pollFirstEntry();
        }
    }
}
