package dev.bloomguard.spring.internal.tx;

import dev.bloomguard.internal.KeyWrites;
import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Tells a framework's hook whether the application has named the keys of a write by itself, with {@code @BloomAdd} or
 * {@code BloomGuards.add}. A write whose keys the hook cannot see is then no reason for doubt.
 */
public final class Announcements {

    private record Running(List<KeyWrites> guards, @Nullable Running outer) {}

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

    /** Whether it is, or the application has named a key for the guard earlier in the current transaction. */
    public static boolean inTransaction(KeyWrites guard) {
        return inProgress(guard) || (Transactions.isActive() && TransactionWrites.hasAnnounced(guard));
    }

    /** Notes that the application names a key for the guard in the current transaction, if there is one. */
    public static void note(KeyWrites guard) {
        TransactionWrites current = Transactions.isActive() ? TransactionWrites.current() : null;
        if (current != null) {
            current.announce(guard);
        }
    }

    /** Runs a {@code @BloomAdd} method for these guards. */
    public static @Nullable Object during(List<KeyWrites> guards, MethodInvocation call) throws Throwable {
        guards.forEach(Announcements::note);
        Running outer = RUNNING.get();
        RUNNING.set(new Running(guards, outer));
        try {
            return call.proceed();
        } finally {
            RUNNING.set(outer);
        }
    }
}
