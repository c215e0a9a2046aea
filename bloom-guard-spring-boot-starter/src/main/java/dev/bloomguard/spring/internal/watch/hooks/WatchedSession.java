package dev.bloomguard.spring.internal.watch.hooks;

import dev.bloomguard.spring.internal.mapping.mybatis.MybatisFactories;
import dev.bloomguard.spring.internal.mapping.mybatis.TrackedSession;
import dev.bloomguard.spring.internal.watch.commit.WriteScope;
import dev.bloomguard.spring.internal.watch.jdbc.GuardWatcher;
import dev.bloomguard.spring.internal.watch.jdbc.WatchedConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.ibatis.exceptions.PersistenceException;
import org.apache.ibatis.transaction.Transaction;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DataSourceUtils;

/** The transaction of one MyBatis session, which gives the session a watched connection. */
public final class WatchedSession extends TrackedSession implements WatchedConnection.Owner {

    private final @Nullable DataSource managedBySpring;
    private final GuardWatcher guards;

    /** An application's own kind of transaction may route each statement to another database. */
    private final Map<Connection, WatchedConnection> own = new HashMap<>(2);

    /** In a transaction of JPA's, the session gets Hibernate's connection, which is watched already. */
    private @Nullable WatchedConnection borrowed;

    private WatchedSession(Transaction transaction, @Nullable DataSource managedBySpring, GuardWatcher guards) {
        super(transaction);
        this.managedBySpring = managedBySpring;
        this.guards = guards;
    }

    public static MybatisFactories.Watcher reportingTo(GuardWatcher guards) {
        // A query would first send a session's batch, and so find its rows.
        guards.passWhile(guard -> TrackedSession.anyHoldsABatch());
        return (transaction, managedBySpring) -> new WatchedSession(transaction, managedBySpring, guards);
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection current = super.getConnection();
        borrowed = WatchedConnection.behind(current);
        return borrowed != null
                ? current
                : own.computeIfAbsent(current, it -> new WatchedConnection(guards, this, it))
                        .standIn();
    }

    /** A session that was opened before Spring's transaction has a connection of its own. */
    @Override
    public @Nullable WriteScope transactionOf(Connection target) throws SQLException {
        return managedBySpring != null
                        && !target.getAutoCommit()
                        && DataSourceUtils.isConnectionTransactional(target, managedBySpring)
                ? WriteScope.join(List.of(managedBySpring))
                : null;
    }

    @Override
    public RuntimeException unchecked(String message, SQLException failure) {
        return new PersistenceException(message, failure);
    }

    /** MyBatis may ask for generated keys and never read them, and the {@code REUSE} executor leaves its statement open. */
    @Override
    protected void afterUpdate() {
        own.values().forEach(WatchedConnection::finishUpdates);
        if (borrowed != null) {
            borrowed.finishUpdates();
        }
    }

    @Override
    public void commit() throws SQLException {
        own.values().forEach(WatchedConnection::beforeCommit);
        super.commit();
        // Spring's kind of transaction leaves the commit to the connection, which may ignore it. Closing will tell.
        if (managedBySpring == null) {
            own.values().forEach(WatchedConnection::endTransaction);
        }
    }

    @Override
    public void rollback() throws SQLException {
        super.rollback();
        own.values().forEach(WatchedConnection::endTransaction);
    }

    @Override
    public void close() throws SQLException {
        try {
            own.values().forEach(WatchedConnection::finishStatements);
        } finally {
            try {
                super.close();
            } finally {
                own.values().forEach(WatchedConnection::release);
            }
        }
    }
}
