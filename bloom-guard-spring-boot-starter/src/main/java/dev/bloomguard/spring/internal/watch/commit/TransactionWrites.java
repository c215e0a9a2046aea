package dev.bloomguard.spring.internal.watch.commit;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.spring.internal.caller.Transactions;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Holds the writes of one thread-bound transaction: it shares their keys before the commit, and closes them after it.
 *
 * <table>
 *   <caption>The states of a transaction, and what becomes of a key that is added in each</caption>
 *   <tr><th>state<th>begins with<th>a new key<th>a key that a failed call lost
 *   <tr><td>running<td>{@link #follow}, {@link #resume}<td>is sent, and waited for at the commit<td>is a doubt if it commits
 *   <tr><td>suspended<td>{@link #suspend}, which shares the keys so far<td>goes to the inner transaction<td>likewise
 *   <tr><td>may be committing<td>{@link #beforeCommit}, {@link #beforeCompletion}<td>is shared at once<td>is a doubt at once
 *   <tr><td>ended<td>{@link #afterCompletion}, which closes the writes<td>goes to the outer transaction, if any<td>likewise
 * </table>
 *
 * <p>A transaction that {@link TransactionStarts} has not seen begin starts in "may be committing", because Spring cannot be
 * asked whether its commit is under way. If sharing is refused during a suspension, the commit fails later.
 */
final class TransactionWrites implements TransactionSynchronization {

    private static final ThreadLocal<@Nullable TransactionWrites> INNERMOST = new ThreadLocal<>();

    /** Those of the calls that have joined it, and, if it is the outermost, of all other calls within it. */
    final PendingWrites writes = new PendingWrites();

    /** The guards for which a failed call may have written a row. They are put in doubt unless it is rolled back. */
    final Set<KeyWrites> lostKeys = new HashSet<>();

    /** The transaction that was suspended for this one. */
    private final @Nullable TransactionWrites outer;

    private final List<PendingWrites> held = new ArrayList<>(1);
    private boolean mayBeCommitting;
    private int suspensions;
    private @Nullable List<Object> resourcesWhenSuspended;

    /** JTA may end a transaction on another thread. */
    private volatile boolean ended;

    private TransactionWrites(boolean mayBeCommitting) {
        TransactionWrites enclosing = innermost();
        while (enclosing != null && !enclosing.isSuspended()) {
            enclosing = enclosing.outer;
        }
        this.outer = enclosing;
        this.mayBeCommitting = mayBeCommitting;
        TransactionSynchronizationManager.registerSynchronization(this);
        INNERMOST.set(this);
        hold(writes);
    }

    /** Follows the transaction that has just begun on this thread. */
    static void follow() {
        var unused = new TransactionWrites(false);
    }

    /** The active transaction's writes, or null if there is none. */
    static @Nullable TransactionWrites current() {
        if (!Transactions.isActive()) {
            return null;
        }
        TransactionWrites known = innermost();
        return known != null && !known.isSuspended() ? known : new TransactionWrites(true);
    }

    /** The transaction of this thread that ends last, though it may be suspended now. */
    static @Nullable TransactionWrites outermost() {
        TransactionWrites found = Transactions.isActive() ? current() : innermost();
        while (found != null && found.outer != null && !found.outer.ended) {
            found = found.outer;
        }
        return found;
    }

    private static @Nullable TransactionWrites innermost() {
        TransactionWrites found = INNERMOST.get();
        while (found != null && found.ended) {
            found = found.outer;
        }
        return found;
    }

    static boolean anyOnThisThreadLostAKey() {

        for (TransactionWrites each = innermost(); each != null; each = each.outer) {
            if (!each.lostKeys.isEmpty()) {
                return true;
            }
        }
        return false;
    }

    boolean hasEnded() {
        return ended;
    }

    private boolean isSuspended() {
        return resourcesWhenSuspended != null;
    }

    /** Whether rows in that database commit with this transaction, and not by themselves or with an outer one. */
    boolean commitsRowsOf(@Nullable DataSource database) {
        Object connection = database == null ? null : TransactionSynchronizationManager.getResource(database);
        if (database == null || connection == null) {
            return false;
        }
        for (TransactionWrites each = outer; each != null; each = each.outer) {
            if (each.resourcesWhenSuspended != null && each.resourcesWhenSuspended.contains(connection)) {
                return false;
            }
        }
        return !commitsEachStatement(database);
    }

    /** Whether the commit will wait for the keys of a call that begins now. An inner transaction of that call's would not. */
    BooleanSupplier commitWaits() {
        int before = suspensions;
        return () -> !mayBeCommitting && suspensions == before;
    }

    /** Keeps writes open until this transaction has ended. */
    void hold(PendingWrites open) {
        open.hold();
        held.add(open);
    }

    @Override
    public void suspend() {
        resourcesWhenSuspended =
                List.copyOf(TransactionSynchronizationManager.getResourceMap().values());
        suspensions++;
        try {
            // The inner transaction may be the one that commits the rows of these keys.
            writes.share();
        } catch (RuntimeException refused) {
            // The commit will throw it.
        }
    }

    @Override
    public void resume() {
        resourcesWhenSuspended = null;
        INNERMOST.set(this);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        mayBeCommitting = true;
        lostKeys.forEach(guard -> writes.to(guard).addUnknown());
        writes.shareBeforeCommit();
    }

    @Override
    public void beforeCompletion() {
        mayBeCommitting = true;
    }

    @Override
    public void afterCompletion(int status) {
        ended = true;
        if (equals(INNERMOST.get())) {
            INNERMOST.set(outer);
        }
        held.forEach(PendingWrites::release);
    }

    /** Spring also binds the connection of a second data source to a transaction, but leaves it in auto-commit mode. */
    private static boolean commitsEachStatement(DataSource database) {
        Connection bound = DataSourceUtils.getConnection(database);
        try {
            return bound.getAutoCommit();
        } catch (SQLException broken) {
            return true;
        } finally {
            DataSourceUtils.releaseConnection(bound, database);
        }
    }
}
