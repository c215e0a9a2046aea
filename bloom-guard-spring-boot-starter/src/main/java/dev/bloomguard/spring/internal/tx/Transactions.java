package dev.bloomguard.spring.internal.tx;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** The current thread's transaction. Without spring-tx there is none. */
public final class Transactions {

    static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronizationManager",
            Transactions.class.getClassLoader());

    /** How many transactions, on any thread, have lost a key. While there is none, lookups need not look at their thread. */
    static final AtomicInteger WITH_LOST_KEYS = new AtomicInteger();

    private Transactions() {}

    /** Whether there is a transaction whose end can still be awaited. */
    public static boolean isActive() {
        return PRESENT
                && TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    /** Whether this thread's transaction may see a row that a failed call wrote, and whose key no guard was told. */
    public static boolean hasLostAKey() {
        return WITH_LOST_KEYS.get() != 0 && TransactionWrites.anyOnThisThreadLostAKey();
    }

    /** Spring also binds the connection of a second data source to a transaction, but leaves it in auto-commit mode. */
    static boolean commitsEachStatement(DataSource database) {
        Connection bound = DataSourceUtils.getConnection(database);
        try {
            return bound.getAutoCommit();
        } catch (SQLException broken) {
            return true;
        } finally {
            DataSourceUtils.releaseConnection(bound, database);
        }
    }

    /**
     * Whether the thread is in a transaction, or Spring has bound a connection of that database to it. Any transaction
     * counts, because two data sources may lead to one database.
     *
     * @param database null if it is unknown, and then any data source counts
     */
    public static boolean holdsConnection(@Nullable DataSource database) {
        if (!PRESENT) {
            return false;
        }
        if (TransactionSynchronizationManager.isActualTransactionActive()) {
            return true;
        }
        return database != null
                ? TransactionSynchronizationManager.hasResource(database)
                : TransactionSynchronizationManager.getResourceMap().keySet().stream()
                        .anyMatch(DataSource.class::isInstance);
    }

    public static boolean isReadWrite() {
        return PRESENT
                && TransactionSynchronizationManager.isActualTransactionActive()
                && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    }
}
