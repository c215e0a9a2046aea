package dev.bloomguard.spring.internal.tx;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** The transaction in a subscriber's context. Without spring-tx there is none. */
public final class ReactiveTransactions {

    private ReactiveTransactions() {}

    public static boolean isActive(ContextView context) {
        return Transactions.PRESENT && Holder.transactionIn(context) != null;
    }

    /** Keeps the scope's writes open until the subscriber's transaction has ended, if there is one. */
    public static void hold(ContextView context, UnjoinedScope scope) {
        if (Transactions.PRESENT) {
            Holder.hold(context, scope);
        }
    }

    /** Runs a step that may wait for other instances, which an event loop must not. */
    public static Mono<Void> offEventLoop(Runnable step) {
        Mono<Void> run = Mono.fromRunnable(step);
        return Mono.defer(
                () -> Schedulers.isInNonBlockingThread() ? run.subscribeOn(Schedulers.boundedElastic()) : run);
    }

    /** One callback serves all the writes of a transaction, because Spring copies its callbacks for each new one. */
    private static final class Holder implements TransactionSynchronization {

        // Guarded by this.
        private final List<Runnable> releases = new ArrayList<>();
        private boolean ended;

        static @Nullable TransactionSynchronizationManager transactionIn(ContextView context) {
            return context.<TransactionContext>getOrEmpty(TransactionContext.class)
                    .map(TransactionSynchronizationManager::new)
                    .filter(TransactionSynchronizationManager::isActualTransactionActive)
                    .orElse(null);
        }

        static void hold(ContextView context, UnjoinedScope scope) {
            TransactionSynchronizationManager transaction = transactionIn(context);
            if (transaction == null || !transaction.isSynchronizationActive()) {
                return;
            }
            for (TransactionSynchronization callback : transaction.getSynchronizations()) {
                if (callback instanceof Holder holder) {
                    holder.add(scope);
                    return;
                }
            }
            Holder holder = new Holder();
            transaction.registerSynchronization(holder);
            holder.add(scope);
        }

        private synchronized void add(UnjoinedScope scope) {
            if (!ended) {
                releases.add(scope.hold());
            }
        }

        /** The keys were shared long before, so closing their writes rarely waits, and the subscriber need not. */
        @Override
        public synchronized Mono<Void> afterCompletion(int status) {
            if (!ended) {
                ended = true;
                var unused = offEventLoop(() -> releases.forEach(Runnable::run)).subscribe();
            }
            return Mono.empty();
        }
    }
}
