package dev.bloomguard.spring;

import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** Spring's reactive transactions over no store. */
@SuppressWarnings("serial")
final class ReactiveCommits extends AbstractReactiveTransactionManager {

    private final Runnable onCommit;

    ReactiveCommits(Runnable onCommit) {
        this.onCommit = onCommit;
    }

    @Override
    protected Object doGetTransaction(TransactionSynchronizationManager context) {
        return new Object();
    }

    @Override
    protected Mono<Void> doBegin(
            TransactionSynchronizationManager context, Object transaction, TransactionDefinition definition) {
        return Mono.empty();
    }

    @Override
    protected Mono<Void> doCommit(TransactionSynchronizationManager context, GenericReactiveTransaction status) {
        return Mono.fromRunnable(onCommit);
    }

    @Override
    protected Mono<Void> doRollback(TransactionSynchronizationManager context, GenericReactiveTransaction status) {
        return Mono.empty();
    }
}
