package dev.bloomguard.spring.internal.jpa;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import dev.bloomguard.spring.internal.tx.CommitHook;
import dev.bloomguard.spring.internal.tx.PendingWrites;
import dev.bloomguard.spring.internal.tx.Transactions;
import dev.bloomguard.spring.internal.tx.WriteScope;
import java.util.Objects;
import java.util.Set;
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

    /** Weak, because Hibernate reports no end when a session is abandoned, nor after every failed commit. */
    private final Cache<TransactionCoordinator, PendingWrites> open = Caffeine.newBuilder()
            .weakKeys()
            // Handing the cache's upkeep to a pool would wake a thread for every transaction.
            .executor(Runnable::run)
            .evictionListener(TransactionKeys::closeAbandoned)
            .build();

    private static void closeAbandoned(@Nullable Object owner, @Nullable PendingWrites writes, RemovalCause cause) {
        if (writes != null) {
            writes.close();
        }
    }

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
        return Objects.requireNonNull(open.get(session.getTransactionCoordinator(), this::observe));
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
        PendingWrites writes = new PendingWrites();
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
                open.invalidate(transaction);
                transaction.removeObserver(this);
                writes.close();
            }
        });
        return writes;
    }
}
