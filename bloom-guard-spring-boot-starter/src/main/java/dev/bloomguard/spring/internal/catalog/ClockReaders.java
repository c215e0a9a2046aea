package dev.bloomguard.spring.internal.catalog;

import dev.bloomguard.spring.internal.sql.QueriedTables;
import dev.bloomguard.spring.internal.sql.QueryShape;
import dev.bloomguard.spring.internal.sql.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows a query into the views that it reads and the functions that it calls, to find one that may use the clock. */
final class ClockReaders {

    private final SourceTexts texts;
    private final Set<String> followed = new HashSet<>();

    private ClockReaders(SourceTexts texts) {
        this.texts = texts;
    }

    /** Names such a view or function in a cause for doubt, or returns null. */
    static @Nullable String behind(String query, Connection connection) throws SQLException {
        return new ClockReaders(new SourceTexts(connection)).find(query);
    }

    private @Nullable String find(String sql) throws SQLException {
        for (TableName table : QueriedTables.in(sql, texts.isMysql())) {
            String cause = examine(table, texts.ofTable(table));
            if (cause != null) {
                return cause;
            }
        }
        for (TableName function : new QueryShape(sql).unknownFunctions()) {
            String cause = examine(function, texts.ofFunction(function, sql));
            if (cause != null) {
                return cause;
            }
        }
        return null;
    }

    private @Nullable String examine(TableName name, List<String> itsTexts) throws SQLException {
        for (String text : itsTexts) {
            if (text.equals(SourceTexts.HIDDEN)) {
                return "its query uses " + name.plain() + ", whose text the guard cannot read, and which may depend on"
                        + " the clock";
            }
            if (new QueryShape(text).followsTheClock()) {
                return "its query uses " + name.plain() + ", which depends on the clock";
            }
            // A function may call itself.
            String cause = followed.add(text) ? find(text) : null;
            if (cause != null) {
                return cause;
            }
        }
        return null;
    }
}
