package dev.bloomguard.spring.internal.watch.commit;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.spring.internal.caller.Transactions;
import java.util.List;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * One call's or one statement's way to add keys. A key is shared before its row can commit: by the commit, if that is known to
 * wait for it, and otherwise at once. Its write stays open until every transaction that might commit the row has ended.
 */
public final class WriteScope implements AutoCloseable {

    private final PendingWrites writes;

    /** Spring's transaction, if that is what commits the rows. */
    private final @Nullable TransactionWrites joined;

    private final BooleanSupplier commitWaits;

    private WriteScope(PendingWrites writes, @Nullable TransactionWrites joined, BooleanSupplier commitWaits) {
        this.writes = writes;
        this.joined = joined;
        this.commitWaits = commitWaits;
        writes.hold();
    }

    /**
     * Joins the current transaction only if that is what commits the rows in all these databases. Null stands for a store
     * that is unknown, and which may therefore commit at any moment.
     */
    public static WriteScope join(List<@Nullable DataSource> databases) {
        TransactionWrites current = Transactions.isActive() ? TransactionWrites.current() : null;
        return current != null && databases.stream().allMatch(current::commitsRowsOf)
                ? new WriteScope(current.writes, current, current.commitWaits())
                : alone();
    }

    /** For rows that may commit at any moment, but perhaps only with the last of this thread's transactions. */
    public static WriteScope alone() {
        TransactionWrites outermost = Transactions.PRESENT ? TransactionWrites.outermost() : null;
        return new WriteScope(outermost != null ? outermost.writes : new PendingWrites(), null, () -> false);
    }

    /** For a caller that will be told of the commit, and then shares the {@link #writes} itself. */
    public static WriteScope untilCommit() {
        return new WriteScope(new PendingWrites(), null, () -> true);
    }

    /** Whether this thread's transaction may see a row that a failed call wrote, and whose key no guard was told. */
    public static boolean hasLostAKey() {
        return Transactions.PRESENT && TransactionWrites.anyOnThisThreadLostAKey();
    }

    /** One more scope with the same writes, which stay open until both have been closed. */
    public WriteScope another() {
        return new WriteScope(writes, joined, commitWaits);
    }

    /** For a call that has gone on in this thread, whose transactions may therefore commit its rows too. */
    public void holdForThisThreadsTransaction() {
        TransactionWrites outermost = Transactions.PRESENT ? TransactionWrites.outermost() : null;
        if (outermost != null) {
            outermost.hold(writes);
        }
    }

    public PendingWrites writes() {
        return writes;
    }

    /**
     * Says that a call which failed may have written a row whose key is unknown. The guard is put in doubt, unless the row
     * is certain to be rolled back.
     */
    public void loseKey(KeyWrites guard) {
        if (joined != null && commitWaits.getAsBoolean()) {
            joined.lostKeys.add(guard);
        } else {
            writes.to(guard).addUnknown();
        }
    }

    /** Shares the keys so far, or only starts to if a commit is yet to wait for them. Throws if writes are refused. */
    public void beforeWrite() {
        if (commitWaits.getAsBoolean()) {
            writes.sendEarly();
        } else {
            writes.share();
        }
    }

    /** The same, for keys whose rows have been written. It is too late to refuse a row that may be committed. */
    public void afterWrite() {
        try {
            beforeWrite();
        } catch (RuntimeException refused) {
            if (joined != null && !joined.hasEnded()) {
                throw refused;
            }
        }
    }

    @Override
    public void close() {
        try {
            afterWrite();
        } finally {
            writes.release();
        }
    }
}
