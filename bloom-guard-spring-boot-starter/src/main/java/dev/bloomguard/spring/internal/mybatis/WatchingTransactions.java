package dev.bloomguard.spring.internal.mybatis;

import java.sql.Connection;
import javax.sql.DataSource;
import org.apache.ibatis.session.TransactionIsolationLevel;
import org.apache.ibatis.transaction.Transaction;
import org.apache.ibatis.transaction.TransactionFactory;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.util.ClassUtils;

/** A factory of MyBatis's transactions that puts a {@link WatchedSession} around each. */
interface WatchingTransactions extends TransactionFactory {

    static TransactionFactory around(TransactionFactory original, Planner planner) {
        boolean hasSpring = ClassUtils.isPresent(
                "org.mybatis.spring.transaction.SpringManagedTransactionFactory",
                WatchingTransactions.class.getClassLoader());
        return hasSpring ? SpringManaged.around(original, planner) : new Plain(original, planner);
    }

    record Plain(TransactionFactory original, Planner planner) implements WatchingTransactions {

        @Override
        public Transaction newTransaction(Connection connection) {
            return new WatchedSession(original.newTransaction(connection), null, planner);
        }

        @Override
        public Transaction newTransaction(DataSource source, TransactionIsolationLevel level, boolean autoCommit) {
            return new WatchedSession(original.newTransaction(source, level, autoCommit), null, planner);
        }
    }

    /** Sessions join Spring's transactions only if their factory has this superclass. */
    final class SpringManaged extends SpringManagedTransactionFactory implements WatchingTransactions {

        private final Plain plain;

        private SpringManaged(Plain plain) {
            this.plain = plain;
        }

        static TransactionFactory around(TransactionFactory original, Planner planner) {
            Plain plain = new Plain(original, planner);
            return original instanceof SpringManagedTransactionFactory ? new SpringManaged(plain) : plain;
        }

        @Override
        public Transaction newTransaction(Connection connection) {
            return plain.newTransaction(connection);
        }

        @Override
        public Transaction newTransaction(DataSource source, TransactionIsolationLevel level, boolean autoCommit) {
            return new WatchedSession(
                    plain.original().newTransaction(source, level, autoCommit), source, plain.planner());
        }
    }
}
