package dev.bloomguard.spring.internal.caller;

import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Notes when a transaction of this instance that may have written last committed. A guard with a lag then waits for a later read
 * of the key log, so that the application always finds what it has just saved.
 */
public final class LocalCommits implements BeanPostProcessor, LongSupplier {
    private final BooleanSupplier anyGuardLags;
    private volatile long lastAt = System.nanoTime();

    public LocalCommits(BooleanSupplier anyGuardLags) {
        this.anyGuardLags = anyGuardLags;
    }

    /** The time of the last commit, by {@code System.nanoTime}. */
    @Override
    public long getAsLong() {
        return lastAt;
    }

    private synchronized void note() {
        lastAt = System.nanoTime();
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (Transactions.PRESENT && Listener.isManager(bean) && anyGuardLags.getAsBoolean()) {
            new Listener(this).attachTo(bean);
        }
        return bean;
    }

    /** Loaded only if the application has spring-tx. */
    private record Listener(LocalCommits commits) implements TransactionExecutionListener, TransactionSynchronization {
        static boolean isManager(Object bean) {
            return bean instanceof ConfigurableTransactionManager;
        }

        void attachTo(Object bean) {
            ConfigurableTransactionManager manager = (ConfigurableTransactionManager) bean;
            // The manager's own collection may be one that the application made immutable.
            manager.setTransactionExecutionListeners(
                    Stream.concat(manager.getTransactionExecutionListeners().stream(), Stream.of(this))
                            .collect(Collectors.toList()));
        }

        /** The application's own callbacks after the commit may look the row up, so this one has to be the first. */
        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (!transaction.isReadOnly() && TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(this);
            }
        }

        @Override
        public int getOrder() {
            return Ordered.HIGHEST_PRECEDENCE;
        }

        @Override
        public void afterCommit() {
            commits.note();
        }

        /** For a reactive transaction, which has no callbacks on its thread. */
        @Override
        public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
            if (!transaction.isReadOnly()) {
                commits.note();
            }
        }
    }
}
