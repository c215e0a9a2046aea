package dev.bloomguard.spring.internal.watch.hooks;

import dev.bloomguard.spring.internal.caller.Transactions;
import dev.bloomguard.spring.internal.dialect.Lexer;
import dev.bloomguard.spring.internal.mapping.jpa.HibernateFactories;
import dev.bloomguard.spring.internal.mapping.jpa.HibernateHooks;
import dev.bloomguard.spring.internal.mapping.jpa.ThreadSessions;
import dev.bloomguard.spring.internal.watch.commit.WriteScope;
import dev.bloomguard.spring.internal.watch.jdbc.GuardWatcher;
import dev.bloomguard.spring.internal.watch.jdbc.WatchedConnection;
import dev.bloomguard.spring.internal.watch.jdbc.WatchedConnection.LoadedRow;
import dev.bloomguard.spring.internal.watch.jdbc.WatchedGuard;
import jakarta.transaction.Synchronization;
import java.lang.ref.WeakReference;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.hibernate.JDBCException;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.engine.transaction.jta.platform.spi.JtaPlatform;
import org.hibernate.resource.transaction.spi.TransactionCoordinatorBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Has the connections of Hibernate's factories watched, so that entities, JPQL, native SQL, {@code doWork} and stateless
 * sessions are all learned in one way. In a transaction of JPA's, Spring lends the same connection to plain JDBC and MyBatis.
 *
 * <p>Keys are shared as Hibernate commits the connection, because Spring's hooks run before the last flush.
 */
public final class HibernateWatcher implements HibernateFactories.Watcher {

    private final GuardWatcher guards;

    /** The plain names of the tables that each factory's entities have. */
    private final Map<SessionFactoryImplementor, Set<String>> tables = new ConcurrentHashMap<>();

    public HibernateWatcher(GuardWatcher guards) {
        this.guards = guards;
    }

    @Override
    public void expectFactory() {
        WatchedProviders.want();
    }

    @Override
    public void watch(SessionFactoryImplementor factory) {
        Set<String> mapped = new HashSet<>();
        factory.getMappingMetamodel()
                .forEachEntityDescriptor(entity -> Stream.of(entity.getPropertySpaces())
                        .map(Lexer::plainName)
                        .forEach(mapped::add));
        if (tables.isEmpty()) {
            guards.passWhile(guard -> ThreadSessions.any(session -> mayHoldUnflushedKeys(session, guard)));
        }
        tables.put(factory, mapped);

        var services = factory.getServiceRegistry();
        boolean jta =
                services.requireService(TransactionCoordinatorBuilder.class).isJta();
        var owner = new Owner(jta ? services.getService(JtaPlatform.class) : null, new UpdatedEntities(factory));
        if (!WatchedProviders.wrapConnections(factory, it -> new WatchedConnection(guards, owner, it).standIn())) {
            guards.missHook("Hibernate's connections cannot be watched, because its factory was built before the"
                    + " application's beans, in a native image, or with a ConnectionProvider service of its own");
        } else if (!HibernateHooks.onEachSession(factory, this::doubtASuppliedConnection)) {
            guards.missHook(
                    "Hibernate's sessions cannot be watched, because its factory has a TransactionCoordinatorBuilder of its own");
        }
    }

    /**
     * Any managed entity may be new or changed, and a stateless session may hold a batch. Guards hear of either only from the
     * flush, which a rejection would skip.
     */
    private boolean mayHoldUnflushedKeys(SharedSessionContractImplementor session, WatchedGuard guard) {
        if (ThreadSessions.isReadOnly(session)
                || !session.isTransactionInProgress()
                || (session instanceof SessionImplementor
                        && session.getPersistenceContextInternal().getNumberOfManagedEntities() == 0)) {
            return false;
        }
        Set<String> mapped = tables.getOrDefault(session.getFactory(), Set.of());
        // An inspector may send an entity's rows to a table of any name.
        return mapped.contains(guard.query().table().plain())
                || mapped.stream().anyMatch(guard::hasKeysBehind)
                || session.getFactory().getSessionFactoryOptions().getStatementInspector() != null;
    }

    /** Nothing shows what a session writes on a connection that the application has given it. */
    private void doubtASuppliedConnection(SharedSessionContractImplementor session) {
        Connection supplied = ThreadSessions.connectionOf(session);
        if (supplied != null && WatchedConnection.behind(supplied) == null) {
            WriteScope doubt = guards.doubtAll();
            var weak = new WeakReference<>(session);
            WatchedConnection.after(
                    () -> Optional.ofNullable(weak.get())
                            .filter(it -> !it.isClosed())
                            .isPresent(),
                    Long.MAX_VALUE,
                    () -> WatchedConnection.closeAfterCommit(doubt, supplied));
        }
    }

    /** @param jta null unless the factory's transactions are JTA's, which commit without a call of the connection */
    private record Owner(@Nullable JtaPlatform jta, UpdatedEntities updates) implements WatchedConnection.Owner {

        @Override
        public @Nullable WriteScope transactionOf(Connection target) {
            return jta != null && jta.canRegisterSynchronization() ? JtaEnd.scopeIn(jta) : null;
        }

        @Override
        public boolean commitsThrough(Connection standIn) {
            return jta == null
                    && ThreadSessions.any(
                            it -> it.isTransactionInProgress() && standIn.equals(ThreadSessions.connectionOf(it)));
        }

        @Override
        public RuntimeException unchecked(String message, SQLException failure) {
            return new JDBCException(message, failure);
        }

        @Override
        public boolean writesEntities() {
            return true;
        }

        @Override
        public @Nullable LoadedRow loadedRow() {
            return updates.current();
        }
    }

    /** Keeps writes open until the end of a JTA transaction. The scope does that by itself for one that Spring knows. */
    private record JtaEnd(WriteScope writes) implements Synchronization {

        static WriteScope scopeIn(JtaPlatform jta) {
            WriteScope scope = WriteScope.alone();
            if (!Transactions.isActive()) {
                jta.registerSynchronization(new JtaEnd(scope.another()));
            }
            return scope;
        }

        @Override
        public void beforeCompletion() {}

        @Override
        public void afterCompletion(int status) {
            writes.close();
        }
    }
}
