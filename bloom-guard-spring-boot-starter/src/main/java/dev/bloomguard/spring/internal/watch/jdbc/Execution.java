package dev.bloomguard.spring.internal.watch.jdbc;

import dev.bloomguard.spring.internal.watch.commit.WriteScope;
import dev.bloomguard.spring.internal.watch.jdbc.StatementPlan.Reader;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of a statement or a batch, from before it is sent until the guards have its last key.
 *
 * <p>Under auto-commit a row would be visible before its generated key is known. Such a statement therefore runs in a
 * transaction of its own, which commits when the key has been shared.
 */
final class Execution {

    private final WatchedConnection watched;
    private final Connection connection;
    private final Statement statement;
    private final WriteScope scope;
    private final boolean autoCommit;
    private final List<NewKeys> awaited = new ArrayList<>(0);
    private boolean hasOwnClause;
    private boolean ownsTransaction;
    private @Nullable ResultSet handedOut;
    private boolean exhausted;
    private boolean ended;

    /** @param scope where the keys wait for the commit */
    Execution(WatchedConnection watched, Statement statement, WriteScope scope, boolean autoCommit) {
        this.watched = watched;
        this.connection = watched.target();
        this.statement = statement;
        this.scope = scope;
        this.autoCommit = autoCommit;
    }

    /** Tells the guards what is known beforehand, and calls the driver. Throws if writes are refused. */
    @Nullable
    Object run(List<NewKeys> keys, Reader reader, Method method, Object[] arguments) throws Throwable {
        boolean sent = false;
        Object result;
        try {
            begin(keys);
            sent = true;
            result = Proxies.callAsking(statement, method, arguments);
        } catch (Throwable failure) {
            // One statement leaves no row then. A batch may leave some, which auto-commit would have kept, and drivers
            // do not agree on what they report of those.
            boolean mayLeaveRows = sent && method.getName().endsWith("Batch");
            if (mayLeaveRows) {
                awaited.forEach(some -> scope.loseKey(some.guard()));
            }
            awaited.clear();
            try {
                end(mayLeaveRows);
            } catch (RuntimeException second) {
                failure.addSuppressed(second);
            }
            throw failure;
        }
        hasOwnClause = Boolean.TRUE.equals(result) || result instanceof ResultSet;
        if (awaited.isEmpty() || reader != Reader.APPLICATION) {
            finish();
        } else {
            watched.unread.add(this);
        }
        return result;
    }

    private void begin(List<NewKeys> keys) throws SQLException {
        boolean unsure = false;
        for (NewKeys some : keys) {
            unsure |= some.isUnsure();
            some.teach(scope.writes().to(some.guard()));
            if (some.awaitsTheDriver()) {
                awaited.add(some);
            }
        }
        if (unsure) {
            // A procedure, or a change of the schema, may commit by itself.
            scope.writes().share();
        }
        scope.beforeWrite();
        if (autoCommit && !awaited.isEmpty()) {
            connection.setAutoCommit(false);
            ownsTransaction = true;
        }
    }

    /**
     * If these are the rows that the guards wait for, returns a stand-in that shows them each one as the application reads it.
     *
     * @param isResult whether they are the statement's result, and not its generated keys
     */
    ResultSet handOut(ResultSet rows, boolean isResult, Statement standIn) {
        if (ended || isBeingRead() || isResult != hasOwnClause) {
            return rows;
        }
        handedOut = rows;
        return Proxies.of(ResultSet.class, (method, arguments) -> switch (method.getName()) {
            case "next" -> next(rows);
            case "getStatement" -> standIn;
            case "close" -> {
                try (rows) {
                    finish();
                }
                yield null;
            }
            default -> Proxies.call(rows, method, arguments);
        });
    }

    /** Whether the application has the returned rows in its hands, and may still be reading them. */
    boolean isBeingRead() {
        return handedOut != null;
    }

    private boolean next(ResultSet rows) throws SQLException {
        exhausted = !rows.next();
        if (!exhausted && !ended) {
            awaited.forEach(keys -> keys.read(rows, hasOwnClause));
        }
        return !exhausted;
    }

    /** Reads the rows that the application has left unread, and ends a run that succeeded. */
    void finish() {
        if (ended) {
            return;
        }
        if (!awaited.isEmpty() && !exhausted) {
            try (ResultSet rows = handedOut != null
                    ? handedOut
                    : hasOwnClause ? statement.getResultSet() : statement.getGeneratedKeys()) {
                while (next(rows)) {}
            } catch (SQLException | RuntimeException unreadable) {
                awaited.forEach(NewKeys::lose);
            }
        }
        end(true);
    }

    /** It throws unchecked, because frameworks ignore a SQLException when it closes things. */
    private void end(boolean keepsRows) {
        ended = true;
        watched.unread.remove(this);
        try (scope) {
            boolean committed = false;
            try {
                awaited.forEach(keys -> keys.finish(scope.writes().to(keys.guard())));
                if (keepsRows && (ownsTransaction || !awaited.isEmpty())) {
                    scope.beforeWrite();
                }
                if (keepsRows && ownsTransaction) {
                    connection.commit();
                    committed = true;
                }
            } finally {
                if (ownsTransaction) {
                    restoreAutoCommit(committed);
                }
            }
        } catch (SQLException failure) {
            throw watched.unchecked("Error committing an insert.", failure);
        }
    }

    private void restoreAutoCommit(boolean committed) throws SQLException {
        if (!committed) {
            connection.rollback();
        }
        connection.setAutoCommit(true);
    }
}
