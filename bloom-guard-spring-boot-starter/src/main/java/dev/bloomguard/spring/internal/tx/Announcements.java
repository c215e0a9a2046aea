package dev.bloomguard.spring.internal.tx;

import dev.bloomguard.internal.KeyWrites;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Tells a framework's hook whether the application has named the keys of a write by itself, with {@code @BloomAdd}. A
 * write whose keys the hook cannot see is then no reason for doubt.
 */
public final class Announcements {

    private record Running(
            List<KeyWrites> guards,
            boolean isQuery,
            @Nullable Running outer) {}

    private static final ThreadLocal<@Nullable Running> RUNNING = new ThreadLocal<>();

    private Announcements() {}

    /** Whether this thread is inside a {@code @BloomAdd} method for the guard. */
    public static boolean inProgress(KeyWrites guard) {
        for (Running each = RUNNING.get(); each != null; each = each.outer()) {
            if (each.guards().contains(guard)) {
                return true;
            }
        }
        return false;
    }

    /**
     * Whether the statement that this thread runs is that of a repository method with {@code @BloomAdd} for the guard. A
     * service's annotation says nothing of the statements of the methods that it calls.
     */
    public static boolean coversStatement(KeyWrites guard) {
        Running innermost = RUNNING.get();
        return innermost != null && innermost.isQuery() && innermost.guards().contains(guard);
    }

    /**
     * Whether it is inside such a method, or in the commit of a transaction that such a method began. In a caller's
     * transaction, a write that is flushed later may as well be the caller's own.
     */
    public static boolean coversFlush(KeyWrites guard) {
        return inProgress(guard) || (Transactions.isActive() && TransactionWrites.hasAnnounced(guard));
    }

    /** Spring names a transaction after the method that began it. */
    private static boolean beganTheTransaction(MethodInvocation call) {
        String transaction = TransactionSynchronizationManager.getCurrentTransactionName();
        Object bean = call.getThis();
        return transaction != null
                && bean != null
                && transaction.equals(
                        ClassUtils.getQualifiedMethodName(call.getMethod(), AopUtils.getTargetClass(bean)));
    }

    /**
     * Runs a {@code @BloomAdd} method for these guards.
     *
     * @param isQuery whether it has no body, and stands for one statement of a repository or a mapper
     */
    public static @Nullable Object during(List<KeyWrites> guards, boolean isQuery, MethodInvocation call)
            throws Throwable {
        TransactionWrites own =
                Transactions.isActive() && beganTheTransaction(call) ? TransactionWrites.current() : null;
        if (own != null) {
            guards.forEach(own::announce);
        }
        Running outer = RUNNING.get();
        RUNNING.set(new Running(guards, isQuery, outer));
        try {
            return call.proceed();
        } finally {
            RUNNING.set(outer);
        }
    }
}
