package dev.bloomguard.spring.internal.mapping.mybatis;

import dev.bloomguard.spring.internal.mapping.DataAccess;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.ibatis.executor.BatchExecutor;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Plugin;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * The transaction of one MyBatis session, which notes the connection that the session uses on each thread. That is all
 * that guards need of MyBatis while they confirm their absent keys: a thread that may see rows of its own must pass.
 *
 * <p>Spring knows neither the sessions that code opens itself, nor the transactions of other managers. Under
 * {@code @DSTransactional}, for example, each mapper call has a session of its own, and closing it leaves the connection
 * open and uncommitted. So a connection is remembered until it is closed or commits each statement again.
 */
public class TrackedSession implements Transaction {

    /** A manager may wrap its connection anew for each session, so only the first ones and the latest are kept. */
    private static final int MOST_LEFT_OPEN = 16;

    private static final ThreadLocal<Uses> OF_THREAD = new ThreadLocal<>();

    private final Transaction transaction;
    private volatile @Nullable Connection connection;
    private volatile boolean batched;
    private volatile boolean closed;

    /** What one thread has used. Only that thread touches it, though another may close one of its sessions. */
    private static final class Uses {

        /** Weak, because a session may be left unclosed. */
        final Set<TrackedSession> sessions = Collections.newSetFromMap(new WeakHashMap<>(2));

        final List<Connection> leftOpen = new ArrayList<>(1);

        void forgetEnded() {
            leftOpen.removeIf(used -> !DataAccess.isInTransaction(used));
            for (var each = sessions.iterator(); each.hasNext(); ) {
                TrackedSession session = each.next();
                if (session.closed) {
                    each.remove();
                    keepIfInTransaction(session.connection);
                }
            }
        }

        void keepIfInTransaction(@Nullable Connection used) {
            if (used != null && DataAccess.isInTransaction(used) && !leftOpen.contains(used)) {
                if (leftOpen.size() == MOST_LEFT_OPEN) {
                    leftOpen.remove(MOST_LEFT_OPEN - 1);
                }
                leftOpen.add(used);
            }
        }
    }

    protected TrackedSession(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Those of the thread's open sessions, and those that its closed sessions left in a transaction. */
    public static List<Connection> connectionsInUse() {
        Uses uses = OF_THREAD.get();
        if (uses == null) {
            return List.of();
        }
        uses.forgetEnded();
        List<Connection> connections = new ArrayList<>(uses.leftOpen);
        for (TrackedSession session : uses.sessions) {
            Connection used = session.connection;
            if (used != null && !connections.contains(used)) {
                connections.add(used);
            }
        }
        return connections;
    }

    /** Whether one of the thread's sessions has kept an update back. A query would first send it, and so find its rows. */
    public static boolean anyHoldsABatch() {
        Uses uses = OF_THREAD.get();
        return uses != null
                && !uses.sessions.isEmpty()
                && uses.sessions.stream().anyMatch(session -> !session.closed && session.batched);
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection current = transaction.getConnection();
        Uses uses = OF_THREAD.get();
        if (uses == null) {
            uses = new Uses();
            OF_THREAD.set(uses);
        }
        // An application's own kind of transaction may route each statement to another database.
        if (!current.equals(connection)) {
            uses.keepIfInTransaction(connection);
            connection = current;
        }
        uses.sessions.add(this);
        return current;
    }

    /** Called when MyBatis has finished an update, whether or not that succeeded. */
    protected void afterUpdate() {}

    @Override
    public void commit() throws SQLException {
        batched = false;
        transaction.commit();
    }

    @Override
    public void rollback() throws SQLException {
        batched = false;
        transaction.rollback();
    }

    @Override
    public void close() throws SQLException {
        try {
            transaction.close();
        } finally {
            closed = true;
            Uses uses = OF_THREAD.get();
            if (uses != null) {
                uses.forgetEnded();
            }
        }
    }

    @Override
    public @Nullable Integer getTimeout() throws SQLException {
        return transaction.getTimeout();
    }

    /** Tells a session that an update is over, or has been kept back in a batch that only the transaction's end is known to send. */
    @Intercepts(
            @Signature(
                    type = Executor.class,
                    method = "update",
                    args = {MappedStatement.class, Object.class}))
    static final class UpdateInterceptor implements Interceptor {
        /** MyBatis offers four objects for each statement, and wrapping one starts with reflection even where it does not apply. */
        @Override
        public Object plugin(Object target) {
            return target instanceof Executor ? Plugin.wrap(target, this) : target;
        }

        @Override
        public @Nullable Object intercept(Invocation invocation) throws Throwable {
            Executor executor = (Executor) invocation.getTarget();
            Object rows = null;
            try {
                rows = invocation.proceed();
                return rows;
            } finally {
                if (!executor.isClosed() && executor.getTransaction() instanceof TrackedSession session) {
                    if (Objects.equals(rows, BatchExecutor.BATCH_UPDATE_RETURN_VALUE)) {
                        session.batched = true;
                    }
                    session.afterUpdate();
                }
            }
        }
    }
}
