package dev.bloomguard.spring.internal.tx;

import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** One call's way to add keys: as a part of the current transaction, or on its own. */
public interface WriteScope extends AutoCloseable {

    /** Joins the current transaction, if there is one. */
    static WriteScope join() {
        return Transactions.isActive() ? TransactionWrites.current().join() : alone();
    }

    /** The same, but only if that transaction is what commits the rows in all these databases; null is an unknown one. */
    static WriteScope join(List<@Nullable DataSource> databases) {
        return Transactions.isActive() && databases.stream().allMatch(Transactions::covers) ? join() : alone();
    }

    /** For a write that may commit at any moment, whatever the current transaction does. */
    static WriteScope alone() {
        PendingWrites writes = new PendingWrites();
        return new WriteScope() {
            @Override
            public PendingWrites writes() {
                return writes;
            }

            @Override
            public void beforeWrite() {
                writes.share();
            }

            @Override
            public void afterWrite() {
                try {
                    writes.share();
                } catch (RuntimeException refused) {
                    // The row is committed, so it is too late to refuse it. Its key is shared on reconnecting.
                }
            }

            @Override
            public void close() {
                afterWrite();
                if (Transactions.isActive()) {
                    TransactionWrites.current().closeAfterwards(writes);
                } else {
                    writes.close();
                }
            }
        };
    }

    PendingWrites writes();

    /** Shares the keys so far, unless a commit is yet to do it. Throws if writes are refused. */
    void beforeWrite();

    /** The same, for keys whose rows have been written. */
    void afterWrite();

    /** Ends the call, with an {@link #afterWrite()}. */
    @Override
    void close();
}
