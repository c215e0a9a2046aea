package dev.bloomguard.spring.internal.watch.commit;

import dev.bloomguard.spring.internal.caller.Transactions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Has every transaction manager report the transactions that it begins, so that their keys can wait for the commit.
 *
 * <p>Spring tells a commit only to the callbacks that were registered before it began, and cannot be asked whether it has
 * begun. A callback that is registered with the first key may therefore come too late, for example if that key comes from
 * the commit's own flush. One that is registered as the transaction begins never does.
 */
public final class TransactionStarts implements BeanPostProcessor {

    private final BooleanSupplier anyGuardLearns;

    public TransactionStarts(BooleanSupplier anyGuardLearns) {
        this.anyGuardLearns = anyGuardLearns;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof PlatformTransactionManager
                && bean instanceof ConfigurableTransactionManager configurable
                && anyGuardLearns.getAsBoolean()) {
            // The manager's own collection may be one that the application made immutable.
            List<TransactionExecutionListener> listeners =
                    new ArrayList<>(configurable.getTransactionExecutionListeners());
            listeners.add(new Listener());
            configurable.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    private static final class Listener implements TransactionExecutionListener {

        @Override
        public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
            if (failure == null
                    && transaction.isNewTransaction()
                    && !transaction.isNested()
                    && !transaction.isReadOnly()
                    && Transactions.isActive()) {
                TransactionWrites.follow();
            }
        }
    }
}
