package dev.bloomguard.spring.internal.tx;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** The current thread's transaction. Without spring-tx there is none. */
public final class Transactions {

    private static final boolean PRESENT = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronizationManager",
            Transactions.class.getClassLoader());

    private Transactions() {}

    /** Whether there is a transaction whose end can still be awaited. */
    public static boolean isActive() {
        return PRESENT
                && TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    /** With two data sources, a write to the other one commits by itself. A database that is not known is assumed in. */
    static boolean covers(@Nullable DataSource database) {
        if (database == null) {
            return true;
        }
        if (!TransactionSynchronizationManager.hasResource(database)) {
            return false;
        }
        Connection bound = DataSourceUtils.getConnection(database);
        try {
            return !bound.getAutoCommit();
        } catch (SQLException broken) {
            return false;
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
