package dev.bloomguard.spring.internal.tx;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Holds one transaction's writes: shares their keys before the commit, and closes them after it. */
final class TransactionWrites implements TransactionSynchronization {

    private static final Object RESOURCE = new Object();

    private final PendingWrites writes = new PendingWrites();
    private final List<PendingWrites> others = new ArrayList<>();
    private boolean ending = isCalledByACommit();
    private int suspensions;
    private @Nullable RuntimeException refusal;

    static TransactionWrites current() {
        if (TransactionSynchronizationManager.getResource(RESOURCE) instanceof TransactionWrites current) {
            return current;
        }
        TransactionWrites begun = new TransactionWrites();
        TransactionSynchronizationManager.registerSynchronization(begun);
        TransactionSynchronizationManager.bindResource(RESOURCE, begun);
        return begun;
    }

    /**
     * If the first key comes from a commit's callbacks or from its flush, {@link #beforeCommit} is never called. Spring
     * has no other way to ask whether the commit has begun.
     */
    private static boolean isCalledByACommit() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(
                        frame -> frame.getClassName().equals(AbstractPlatformTransactionManager.class.getName())
                                && frame.getMethodName().equals("commit")));
    }

    WriteScope join() {
        int suspensionsBefore = suspensions;
        return new WriteScope() {
            @Override
            public PendingWrites writes() {
                return writes;
            }

            @Override
            public void beforeWrite() {
                if (ending) {
                    writes.share();
                }
            }

            @Override
            public void afterWrite() {
                if (ending) {
                    writes.share();
                } else if (suspensions != suspensionsBefore) {
                    // The call has committed a transaction of its own.
                    shareEarly();
                }
            }

            @Override
            public void close() {
                afterWrite();
            }
        };
    }

    void closeAfterwards(PendingWrites other) {
        others.add(other);
    }

    private void shareEarly() {
        try {
            writes.share();
        } catch (RuntimeException refused) {
            refusal = refused;
        }
    }

    @Override
    public void suspend() {
        TransactionSynchronizationManager.unbindResource(RESOURCE);
        suspensions++;
        // The inner transaction may be the one that commits the rows of these keys.
        shareEarly();
    }

    @Override
    public void resume() {
        TransactionSynchronizationManager.bindResource(RESOURCE, this);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        ending = true;
        if (refusal != null) {
            throw refusal;
        }
        writes.share();
    }

    @Override
    public void beforeCompletion() {
        ending = true;
    }

    @Override
    public void afterCompletion(int status) {
        TransactionSynchronizationManager.unbindResourceIfPossible(RESOURCE);
        writes.close();
        others.forEach(PendingWrites::close);
    }
}
