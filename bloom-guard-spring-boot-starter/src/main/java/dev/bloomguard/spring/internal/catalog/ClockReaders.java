package dev.bloomguard.spring.internal.catalog;

import dev.bloomguard.spring.internal.sql.QueryShape;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows a query into the code behind it, to find a part that may use the clock. */
final class ClockReaders {

    private final UsedCode used;
    private final Set<Code> followed = new HashSet<>();

    private ClockReaders(UsedCode used) {
        this.used = used;
    }

    /** Names such a part in a cause for doubt, or returns null. */
    static @Nullable String behind(String query, Connection connection) throws SQLException {
        return new ClockReaders(new UsedCode(connection)).behind(new Code("query", query, false));
    }

    private @Nullable String behind(Code user) throws SQLException {
        for (Code code : used.by(user)) {
            if (code.isHidden()) {
                return "its query uses " + code.name() + ", whose text the guard cannot read, and which may depend on"
                        + " the clock";
            }
            if (new QueryShape(code.sql()).followsTheClock()) {
                return "its query uses " + code.name() + ", which depends on the clock";
            }
            // A function may call itself.
            String cause = followed.add(code) ? behind(code) : null;
            if (cause != null) {
                return cause;
            }
        }
        return null;
    }
}
