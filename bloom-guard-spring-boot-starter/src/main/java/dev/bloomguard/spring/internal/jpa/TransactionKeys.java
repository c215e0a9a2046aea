package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.tx.CommitHook;
import dev.bloomguard.spring.internal.tx.PendingWrites;
import dev.bloomguard.spring.internal.tx.Transactions;
import dev.bloomguard.spring.internal.tx.WriteScope;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.resource.transaction.spi.TransactionCoordinator;
import org.hibernate.resource.transaction.spi.TransactionObserver;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Holds the keys that each Hibernate transaction writes. They are shared from Hibernate's own hook before the commit,
 * because Spring's hooks run before the last flush. Keys from {@code @BloomAdd} join them, so the commit waits once.
 */
public final class TransactionKeys implements CommitHook {

    /**
     * The keys are weak, because Hibernate reports no end when a session is abandoned, nor after every failed commit. This
     * is no Caffeine cache, whose upkeep of weak keys would cost more than all the rest of a guarded insert.
     */
    private final Map<WeakTransaction, PendingWrites> open = new ConcurrentHashMap<>();

    private final ReferenceQueue<TransactionCoordinator> abandoned = new ReferenceQueue<>();

    @Override
    public @Nullable PendingWrites writesOf(PlatformTransactionManager manager) {
        if (!(manager instanceof JpaTransactionManager jpa) || jpa.getEntityManagerFactory() == null) {
            return null;
        }
        SharedSessionContractImplementor session =
                ThreadSessions.sessionOf(TransactionSynchronizationManager.getResource(jpa.getEntityManagerFactory()));
        return session != null && session.isTransactionInProgress() ? of(session) : null;
    }

    /** The writes of a session that is in a transaction. */
    PendingWrites of(SharedSessionContractImplementor session) {
        TransactionCoordinator transaction = session.getTransactionCoordinator();
        PendingWrites writes = open.get(new WeakTransaction(transaction, null));
        return writes != null ? writes : observe(transaction);
    }

    /**
     * Makes a write whose transaction is not known. It may commit at any moment, so it is shared at once. It may also
     * belong to any transaction of this thread, so each of them keeps it open until its end.
     */
    void writeInUnknownTransaction(SessionFactoryImplementor factory, Consumer<PendingWrites> write) {
        Set<SharedSessionContractImplementor> sessions = ThreadSessions.inTransaction(factory);
        if (sessions.isEmpty() || Transactions.isActive()) {
            try (WriteScope scope = WriteScope.join()) {
                write.accept(scope.writes());
                scope.writes().share();
            }
        }
        for (SharedSessionContractImplementor session : sessions) {
            PendingWrites writes = of(session);
            write.accept(writes);
            writes.share();
        }
    }

    private PendingWrites observe(TransactionCoordinator transaction) {
        closeAbandoned();
        PendingWrites writes = new PendingWrites();
        WeakTransaction key = new WeakTransaction(transaction, abandoned);
        open.put(key, writes);
        // Observers run after the synchronizations, any of which may flush again.
        transaction.addObserver(new TransactionObserver() {
            @Override
            public void afterBegin() {}

            @Override
            public void beforeCompletion() {
                writes.share();
            }

            @Override
            public void afterCompletion(boolean successful, boolean delayed) {
                open.remove(key);
                transaction.removeObserver(this);
                writes.close();
            }
        });
        return writes;
    }

    private void closeAbandoned() {
        for (Object key = abandoned.poll(); key != null; key = abandoned.poll()) {
            PendingWrites writes = open.remove(key);
            if (writes != null) {
                writes.close();
            }
        }
    }

    /** Equal to another while both refer to the same session's transactions, and always to itself. */
    private static final class WeakTransaction extends WeakReference<TransactionCoordinator> {

        private final int hash;

        WeakTransaction(TransactionCoordinator transaction, @Nullable ReferenceQueue<TransactionCoordinator> queue) {
            super(transaction, queue);
            hash = System.identityHashCode(transaction);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            TransactionCoordinator transaction = get();
            return other == this
                    || (transaction != null && other instanceof WeakTransaction that && that.refersTo(transaction));
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
