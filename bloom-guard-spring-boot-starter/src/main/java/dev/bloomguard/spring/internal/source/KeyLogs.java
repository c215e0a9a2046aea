package dev.bloomguard.spring.internal.source;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.KeyLog;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import javax.sql.DataSource;

/** The readers of an application's key logs: one for each data source. */
public final class KeyLogs {
    private final Supplier<Scheduler> schedulers;
    private final Map<DataSource, LogReader> readers = new HashMap<>();

    public KeyLogs(Supplier<Scheduler> schedulers) {
        this.schedulers = schedulers;
    }

    /** One guard's view of its log. The {@code confirm.every} of a database's first guard holds for the reads of all. */
    public synchronized KeyLog of(JdbcKeySource source, LogFollower.Options options, Duration confirmEvery) {
        LogReader reader =
                readers.computeIfAbsent(source.dataSource(), it -> new LogReader(it, schedulers.get(), confirmEvery));
        return new LogFollower(source, reader, options);
    }

    public synchronized void close() {
        readers.values().forEach(LogReader::close);
    }
}
