package dev.bloomguard.spring.internal.jdbc;

import dev.bloomguard.KeySource;
import dev.bloomguard.key.KeyFormat;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** The keys that a SQL query selects. Several columns make a composite key. */
public final class JdbcKeySource implements KeySource {

    private static final Log LOG = LogFactory.getLog(JdbcKeySource.class);
    private static final int ROWS_BETWEEN_CLOCK_READS = 1024;

    private final Query query;
    private final FormatChoice choice;
    private final boolean ignoringCase;
    private final Timing timing;

    public JdbcKeySource(String guardName, DataSource dataSource, String query, FormatChoice choice) {
        this(
                new Query(guardName, dataSource, query, "query", 0, "select id from users"),
                choice,
                false,
                Timing.DEFAULT);
    }

    private JdbcKeySource(Query query, FormatChoice choice, boolean ignoringCase, Timing timing) {
        this.query = query;
        this.choice = choice;
        this.ignoringCase = ignoringCase;
        this.timing = timing;
    }

    /** The same source for lookups by {@code upper(column) = upper(?)}. Its format serves plain lookups too. */
    public JdbcKeySource ignoringCase() {
        return new JdbcKeySource(query, choice, true, timing);
    }

    JdbcKeySource with(Timing timing) {
        return new JdbcKeySource(query, choice, ignoringCase, timing);
    }

    @Override
    public void forEach(Consumer<Object> sink) throws SQLException {
        query.run(timing.longWait(), (session, text) -> {
            // Refuses anything but a select, which some drivers would run.
            session.finds(text.noRowsOf("*"));
            return session.scan(text.statement(), rows -> stream(rows, session.dialect(), sink));
        });
    }

    /**
     * Probes the columns' types and comparison, without reading a row.
     *
     * @throws InvalidQueryException if the SQL is wrong
     * @throws RuntimeException of another type if the comparison is not understood
     */
    @Override
    public KeyFormat keyFormat() throws SQLException {
        return query.run(
                timing.shortWait(), (session, text) -> new FormatProbe(session, text, choice, ignoringCase).format());
    }

    @Override
    public OptionalLong count() {
        try {
            return query.run(
                    timing.shortWait(),
                    (session, text) -> session.select(
                            "select count(*) from " + text.asTable(),
                            rows -> rows.next() ? OptionalLong.of(rows.getLong(1)) : OptionalLong.empty()));
        } catch (SQLException | InvalidQueryException failure) {
            // The scan does without a size, and reports whatever is really wrong.
            LOG.debug("Guard '" + query.guardName() + "' cannot count its keys", failure);
            return OptionalLong.empty();
        }
    }

    private long stream(ResultSet rows, Dialect dialect, Consumer<Object> sink) throws SQLException {
        KeyReader keys = new KeyReader(Column.allOf(rows, dialect));
        long start = System.nanoTime();
        long reported = start;
        long count = 0;
        while (rows.next()) {
            Object key = keys.read(rows);
            if (key != null) {
                sink.accept(key);
            }
            if (++count % ROWS_BETWEEN_CLOCK_READS == 0
                    && System.nanoTime() - reported >= timing.progressEvery().toNanos()) {
                reported = System.nanoTime();
                LOG.info("Guard '" + query.guardName() + "' has scanned " + count + " rows in "
                        + Duration.ofNanos(reported - start).toSeconds() + " s");
            }
        }
        return count;
    }
}
