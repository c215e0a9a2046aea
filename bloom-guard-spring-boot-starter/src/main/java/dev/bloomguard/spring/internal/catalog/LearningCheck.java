package dev.bloomguard.spring.internal.catalog;

import dev.bloomguard.spring.internal.jdbc.JdbcKeySource;
import dev.bloomguard.spring.internal.sql.QueryShape;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Looks for ways in which keys come into a guard's query unseen: in the query's own text, and in the database's catalog.
 * Without a framework the application names every key itself, so only a key that comes without any write is a problem.
 */
record LearningCheck(String guardName, JdbcKeySource rows, List<LearnedKeys> frameworks) {

    /** Returns the cause and the way out, or null. */
    @Nullable
    String findUnseenWriter() {
        QueryShape shape = new QueryShape(rows.scanQuery());
        if (shape.followsTheClock()) {
            return explain("every key", "its query depends on the clock, so a key may come without a write");
        }
        String link = shape.partThatLinksRows();
        for (LearnedKeys keys : frameworks) {
            Optional<String> cause = link != null
                    ? Optional.of("its query has " + link + ", so a write or a delete may bring the key of another row")
                    : rows.withConnection(new CatalogCheck(rows.scanQuery(), keys)::findUnseenWriter);
            if (cause.isPresent()) {
                return explain(keys.describe(), cause.get());
            }
        }
        return rows.withConnection(connection -> ClockReaders.behind(rows.scanQuery(), connection))
                .map(name -> explain("every key", "its query uses " + name + ", which depends on the clock"))
                .orElse(null);
    }

    private String explain(String keys, String cause) {
        return "it cannot learn " + keys + ": " + cause + " (set bloom-guard.guards." + guardName
                + ".sharing=database to say that this is intended)";
    }
}
