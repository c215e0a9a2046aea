package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.spring.internal.tx.Announcements;
import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;

/**
 * Puts a guard in doubt before a statement that may store keys which no entity event will report: a JPQL, criteria or
 * native write, a procedure, a collection's write, an entity's custom SQL, a soft delete, or the JDBC of a {@code doWork}.
 */
final class StatementListener {

    /** The package of the classes that write one entity's row, and whose work {@link RowListener} then hears of. */
    private static final String ROW_WRITERS = "org.hibernate.persister.entity.mutation.";

    private static final String STATELESS_SESSION = "org.hibernate.internal.StatelessSessionImpl";

    /** This is how Hibernate reads a sequence on HSQLDB. It calls no procedure. */
    private static final String NEXT_VALUE = "call next value for ";

    private static final int MAX_REMEMBERED_STATEMENTS = 10_000;

    private final SessionFactoryImplementor factory;
    private final StatementTap tap;
    private final FactoryGuards guards;
    private final TransactionKeys transactions;

    /**
     * The statements that Hibernate generated for rows, each under its text. Hibernate reuses its own string objects, so
     * only that very object counts: a native query may have the same text.
     */
    private final Map<String, String> rowStatements = new ConcurrentHashMap<>();

    StatementListener(
            SessionFactoryImplementor factory, StatementTap tap, FactoryGuards guards, TransactionKeys transactions) {
        this.factory = factory;
        this.tap = tap;
        this.guards = guards;
        this.transactions = transactions;
    }

    void beforeStatement(String sql) {
        if (isRowStatement(sql)) {
            return;
        }
        List<KeyWrites> written = sql.startsWith(NEXT_VALUE) ? List.of() : guards.of(sql);
        if (written.isEmpty()) {
            return;
        }
        if (isPreparedIn(classes(ROW_WRITERS))
                && !isPreparedIn(StatementListener::updatesWithoutEvent)
                && !tap.isCustom(sql)) {
            if (RowListener.HEARS_STATELESS_SESSIONS) {
                // A forced increment of the version would reuse the text of this update.
                if (!isPreparedIn(frame -> frame.getMethodName().equals("doVersionUpdate"))) {
                    rememberRowStatement(sql);
                }
                return;
            }
            if (!isPreparedIn(classes(STATELESS_SESSION))) {
                return;
            }
        }
        written.stream().filter(guard -> !Announcements.coversStatement(guard)).forEach(this::doubt);
    }

    /** As with any JDBC, a {@code @BloomAdd} method names the keys of its own work. Null SQL may write any table. */
    void beforeWork(@Nullable String sql) {
        List<KeyWrites> written = sql == null ? guards.all() : guards.of(sql);
        written.stream().filter(guard -> !Announcements.inProgress(guard)).forEach(this::doubt);
    }

    private void doubt(KeyWrites guard) {
        transactions.writeInUnknownTransaction(
                factory, writes -> writes.to(guard).addUnknown());
    }

    @SuppressWarnings("ReferenceEquality") // See rowStatements.
    private boolean isRowStatement(String sql) {
        return rowStatements.get(sql) == sql;
    }

    /** Dynamic inserts and updates have a text for every set of columns, so there is a limit. */
    private void rememberRowStatement(String sql) {
        if (rowStatements.size() >= MAX_REMEMBERED_STATEMENTS) {
            rowStatements.clear();
        }
        rowStatements.put(sql, sql);
    }

    /**
     * Hibernate gives an inspector nothing but the text, so only the callers tell an entity's insert from a bulk one. If
     * Hibernate moved those classes, guards would doubt more often, and never less.
     */
    private static boolean isPreparedIn(Predicate<StackFrame> caller) {
        Predicate<StackFrame> hibernate = classes("org.hibernate.");
        return StackWalker.getInstance()
                .walk(frames -> frames.dropWhile(hibernate.negate())
                        .takeWhile(hibernate.or(classes("java.")))
                        .anyMatch(caller));
    }

    private static Predicate<StackFrame> classes(String prefix) {
        return frame -> frame.getClassName().startsWith(prefix);
    }

    /** A soft delete and a forced increment of the version each update a row, and no event of an update follows. */
    private static boolean updatesWithoutEvent(StackFrame frame) {
        return frame.getClassName().contains("DeleteCoordinator")
                || frame.getMethodName().equals("forceVersionIncrement");
    }
}
