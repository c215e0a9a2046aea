package dev.bloomguard.spring.internal.jdbc;

import static java.time.ZoneOffset.UTC;

import dev.bloomguard.KeySource;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The keys of the rows that changed since the last complete run, and within the overlap before it. The query selects
 * the key and then a time stamp, and compares the time stamp with its one parameter. The first run gives no keys: it
 * only finds the watermark, and the scan that follows it reads what was there before.
 */
public final class JdbcCatchUp implements KeySource {

    private static final String EXAMPLE = "select id, updated_at from users where updated_at >= ?";

    private final Query query;
    private final Duration overlap;
    private final Clock clock;
    private final Timing timing;
    private @Nullable Progress progress;
    private boolean routine;

    private record Progress(Column stamp, Watermark watermark) {}

    public JdbcCatchUp(String guardName, DataSource dataSource, String query, Duration overlap) {
        this(guardName, dataSource, query, overlap, Clock.system(ZoneId.systemDefault()), Timing.DEFAULT);
    }

    JdbcCatchUp(String guardName, DataSource dataSource, String query, Duration overlap, Clock clock, Timing timing) {
        this.query = new Query(guardName, dataSource, query, "catch-up query", 1, EXAMPLE);
        this.overlap = overlap;
        this.clock = clock;
        this.timing = timing;
    }

    @Override
    public synchronized void forEach(Consumer<Object> sink) throws SQLException {
        // After a failure the guard is open anyway, and the backlog must get the time it needs.
        Duration patience = routine ? timing.shortWait() : timing.longWait();
        routine = false;
        Progress before = progress;
        progress = query.run(
                patience, (session, text) -> before == null ? begin(session, text) : next(session, text, before, sink));
        routine = true;
    }

    private Progress begin(Session session, SqlText text) throws SQLException {
        Instant start = clock.instant();
        List<Column> columns = session.select(
                text.noRowsOf("*"), rows -> Column.allOf(rows, session.dialect()), LocalDateTime.ofInstant(start, UTC));
        Column stamp = columns.get(columns.size() - 1);
        if (columns.size() < 2 || !(isZoned(stamp) || stamp.kind() == Column.Kind.LOCAL_TIME_STAMP)) {
            throw query.invalid(
                    "it must select the key and then a time stamp, but its last column is number " + columns.size()
                            + " and of type " + stamp.typeName() + ".",
                    null);
        }
        Watermark watermark = new Watermark(overlap, start);
        watermark.clockShows(slowestClock(session, stamp), clock.instant());
        String name = session.quoted(stamp.label());
        LocalDateTime newest = session.select(
                "select max(" + name + ") from " + text.asTable() + " where " + name + " <= ?",
                rows -> rows.next() ? read(rows, 1, stamp) : LocalDateTime.MIN,
                parameter(watermark.askFrom(), stamp),
                parameter(Watermark.latestPlausible(start), stamp));
        watermark.advance(start, newest, clock.instant());
        return new Progress(stamp, watermark);
    }

    private Progress next(Session session, SqlText text, Progress progress, Consumer<Object> sink) throws SQLException {
        Instant start = clock.instant();
        Column stamp = progress.stamp();
        Watermark watermark = progress.watermark();
        watermark.clockShows(slowestClock(session, stamp), clock.instant());
        LocalDateTime newest = session.select(
                text.statement(),
                rows -> stream(rows, session.dialect(), Watermark.latestPlausible(start), sink),
                parameter(watermark.askFrom(), stamp));
        watermark.advance(start, newest, clock.instant());
        return progress;
    }

    /** Gives the keys to the sink, and returns the newest time stamp up to the limit. */
    private static LocalDateTime stream(ResultSet rows, Dialect dialect, LocalDateTime limit, Consumer<Object> sink)
            throws SQLException {
        List<Column> columns = Column.allOf(rows, dialect);
        Column stamp = columns.get(columns.size() - 1);
        KeyReader keys = new KeyReader(columns.subList(0, columns.size() - 1));
        LocalDateTime newest = LocalDateTime.MIN;
        while (rows.next()) {
            Object key = keys.read(rows);
            if (key != null) {
                sink.accept(key);
            }
            LocalDateTime time = read(rows, stamp.index(), stamp);
            if (time.isAfter(newest) && !time.isAfter(limit)) {
                newest = time;
            }
        }
        return newest;
    }

    /** A writer stamps rows by UTC, or by the zone of this process, of its session, or of the server. */
    private LocalDateTime slowestClock(Session session, Column stamp) throws SQLException {
        List<LocalDateTime> times = new ArrayList<>(List.of(LocalDateTime.ofInstant(clock.instant(), UTC)));
        if (isZoned(stamp)) {
            times.add(session.select(
                    "select current_timestamp", rows -> rows.next() ? read(rows, 1, stamp) : LocalDateTime.MAX));
            return Collections.min(times);
        }
        times.add(LocalDateTime.now(clock));
        // PostgreSQL's driver overrides the server's zone, which then shows only in that of the log.
        String slowest =
                switch (session.dialect()) {
                    case POSTGRESQL ->
                        "least(localtimestamp, now() at time zone 'UTC', now() at time zone current_setting('log_timezone'))";
                    case MYSQL ->
                        "least(now(), utc_timestamp(), convert_tz(utc_timestamp(), '+00:00', @@global.time_zone))";
                    case H2 -> "localtimestamp";
                    case OTHER -> "";
                };
        // As text, which no driver converts between zones.
        String shown = slowest.isEmpty() ? "" : session.text("select concat(" + slowest + ", '')");
        if (!shown.isEmpty()) {
            times.add(LocalDateTime.parse(shown.replace(' ', 'T')));
        }
        return Collections.min(times);
    }

    /** A time stamp as the column shows it, or in UTC if it has a zone. Null reads as the earliest time. */
    private static LocalDateTime read(ResultSet row, int index, Column stamp) throws SQLException {
        if (!isZoned(stamp)) {
            LocalDateTime time = row.getObject(index, LocalDateTime.class);
            return time == null ? LocalDateTime.MIN : time;
        }
        OffsetDateTime time = row.getObject(index, OffsetDateTime.class);
        // PostgreSQL's infinities have no time in UTC.
        return time == null || Math.abs(time.getYear()) > 9999
                ? LocalDateTime.MIN
                : time.withOffsetSameInstant(UTC).toLocalDateTime();
    }

    private static Object parameter(LocalDateTime time, Column stamp) {
        return isZoned(stamp) ? time.atOffset(UTC) : time;
    }

    private static boolean isZoned(Column stamp) {
        return stamp.kind() == Column.Kind.ZONED_TIME_STAMP;
    }
}
