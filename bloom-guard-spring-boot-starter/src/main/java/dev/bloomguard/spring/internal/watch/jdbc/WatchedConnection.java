package dev.bloomguard.spring.internal.watch.jdbc;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.spring.internal.dialect.Dialect;
import dev.bloomguard.spring.internal.mapping.DataAccess;
import dev.bloomguard.spring.internal.watch.commit.WriteScope;
import dev.bloomguard.spring.internal.watch.sql.SqlWrites;
import dev.bloomguard.spring.internal.watch.sql.TableWrite;
import dev.bloomguard.spring.internal.watch.sql.Value;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for a framework's JDBC connection. It has the statements watched that may add keys, and binds those keys to
 * whoever commits their rows:
 *
 * <ul>
 *   <li>a transaction that the framework knows of, which waits for them once, just before its commit;
 *   <li>under auto-commit, the statement itself;
 *   <li>otherwise someone who may commit without telling. The keys are then shared with each statement, and their writes
 *       stay open until the connection's transaction is seen to have ended.
 * </ul>
 *
 * <p>A driver can also write without any SQL passing here: through an updatable result set, or once {@code unwrap} has led
 * to its own methods, such as PostgreSQL's {@code CopyManager}. Asking for either is a doubt until the connection is released.
 */
public final class WatchedConnection implements Proxies.Handler {

    /** How the end of a transaction is awaited that nobody reports, and for how many looks. */
    private static final Executor SOON = CompletableFuture.delayedExecutor(
            250, TimeUnit.MILLISECONDS, GuardRuntime.pool(1, "bloom-guard-transaction-end"));

    private static final int MOST_LOOKS = 240;

    /** Any other method is a driver's or a pool's own. Spring asks for the target only to compare connections. */
    private static final Set<String> STANDARD = Stream.concat(
                    Stream.of(Connection.class.getMethods()).map(Method::getName),
                    Stream.of("hashCode", "toString", "getTargetConnection"))
            .collect(Collectors.toSet());

    /** The framework that uses the connection. */
    public interface Owner {

        /** The scope of a write in a transaction of Spring's or JTA's, which ends without a call of the stand-in; or null. */
        @Nullable
        WriteScope transactionOf(Connection target) throws SQLException;

        /** Whether the current transaction is known to end with a call of the stand-in. */
        default boolean commitsThrough(Connection standIn) {
            return false;
        }

        /** The exception in which the framework would wrap that failure. */
        RuntimeException unchecked(String message, SQLException failure);

        default boolean writesEntities() {
            return false;
        }

        /** The entity that the current thread is updating, if any. */
        default @Nullable LoadedRow loadedRow() {
            return null;
        }
    }

    private final GuardWatcher guards;
    private final Owner owner;
    private final Connection target;
    private final Connection standIn;

    /** The inserts whose returned rows the application is yet to read. */
    final List<Execution> unread = new ArrayList<>(0);

    private @Nullable Dialect dialect;

    /** The writes of the connection's own transaction. */
    private @Nullable WriteScope transaction;

    private @Nullable WriteScope escaped;

    public WatchedConnection(GuardWatcher guards, Owner owner, Connection target) {
        this.guards = guards;
        this.owner = owner;
        this.target = target;
        this.standIn = (Connection) Proxies.like(target, this);
    }

    /** Returns null if the object is no stand-in for a connection. */
    public static @Nullable WatchedConnection behind(@Nullable Object standIn) {
        return Proxies.handlerOf(standIn) instanceof WatchedConnection watched ? watched : null;
    }

    public Connection standIn() {
        return standIn;
    }

    public Connection target() {
        return target;
    }

    @Override
    public @Nullable Object handle(Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        if (name.equals("prepareStatement") || name.equals("prepareCall") || name.equals("createStatement")) {
            return statement(method, arguments);
        }
        if (name.equals("getMetaData")) {
            DatabaseMetaData server = target.getMetaData();
            return Proxies.like(
                    server,
                    (asked, with) ->
                            asked.getName().equals("getConnection") ? standIn : Proxies.call(server, asked, with));
        }
        boolean commits = name.equals("commit") || (name.equals("setAutoCommit") && arguments[0].equals(true));
        if (commits) {
            try {
                beforeCommit();
            } catch (RuntimeException refused) {
                // Not every framework rolls back after a commit that failed.
                target.rollback();
                endTransaction();
                throw refused;
            }
        } else if (name.equals("unwrap") || !STANDARD.contains(name)) {
            escape();
        }
        try {
            return Proxies.call(target, method, arguments);
        } finally {
            if (commits || (name.equals("rollback") && arguments.length == 0)) {
                endTransaction();
            } else if (name.equals("close")) {
                release();
            }
        }
    }

    private @Nullable Object statement(Method method, Object[] arguments) throws Throwable {
        boolean prepares = method.getName().startsWith("prepare");
        int concurrency = prepares ? 2 : 1;
        if (arguments.length > concurrency && arguments[concurrency].equals(ResultSet.CONCUR_UPDATABLE)) {
            escape();
        }
        StatementPlan plan = prepares ? plan(arguments, method.getName().equals("prepareStatement")) : null;
        Object statement = plan == null
                ? Proxies.call(target, method, arguments)
                : Proxies.callAsking(target, method, plan.arguments());
        return statement == null || (prepares && plan == null)
                ? statement
                : new WatchedStatement(this, method.getReturnType(), (Statement) statement, plan).standIn();
    }

    void escape() throws SQLException {
        if (escaped == null && !target.isReadOnly()) {
            escaped = guards.doubtAll();
        }
    }

    /**
     * Returns null if the SQL can give no guard a new key.
     *
     * @param arguments those of the JDBC call, of which the first is the SQL
     */
    @Nullable
    StatementPlan plan(Object[] arguments, boolean mayAskForKeys) throws SQLException {
        String sql = (String) arguments[0];
        if (SqlWrites.isPlainSelect(sql)) {
            return null;
        }
        if (dialect == null) {
            dialect = guards.dialectOf(target);
        }
        GuardWatcher.Reading read = guards.read(sql, isMysql(), owner.writesEntities());
        return read.plans().isEmpty() ? null : StatementPlan.of(read, this, arguments, mayAskForKeys);
    }

    /** Its drivers report auto-increment values, and perhaps only the first of a statement. */
    boolean isMysql() {
        return dialect != null && dialect.isMysqlFamily();
    }

    /** Whether the driver returns any column of the inserted rows that it is asked for. */
    boolean returnsAnyColumn() {
        return dialect != null && dialect.isWellKnown() && !dialect.isMysqlFamily();
    }

    @Nullable
    LoadedRow loadedRow(TableWrite.Update update, Map<Integer, @Nullable Object> parameters) {
        LoadedRow row = owner.loadedRow();
        if (row == null) {
            return null;
        }
        List<@Nullable Object> matched = new ArrayList<>(2);
        update.matched()
                .values()
                .forEach(it -> matched.add(
                        it instanceof Value.Parameter parameter ? parameters.get(parameter.index()) : null));
        return row.isTargetOf(update.table().plain(), matched) ? row : null;
    }

    RuntimeException unchecked(String message, SQLException failure) {
        return owner.unchecked(message, failure);
    }

    Execution beginExecution(Statement statement) throws SQLException {
        WriteScope known = owner.transactionOf(target);
        if (known != null || target.getAutoCommit()) {
            return new Execution(this, statement, known != null ? known : WriteScope.alone(), known == null);
        }
        if (transaction == null) {
            transaction = owner.commitsThrough(standIn) ? WriteScope.untilCommit() : WriteScope.alone();
        }
        return new Execution(this, statement, transaction.another(), false);
    }

    /** Called when the framework has finished an update, and so will not come back for its generated keys. */
    public void finishUpdates() {
        List.copyOf(unread).stream().filter(it -> !it.isBeingRead()).forEach(Execution::finish);
    }

    /** Reads the keys that the application has left unread. */
    public void finishStatements() {
        while (!unread.isEmpty()) {
            unread.get(0).finish();
        }
    }

    /** Throws if writes are refused. */
    public void beforeCommit() {
        finishStatements();
        if (transaction != null) {
            transaction.writes().share();
        }
    }

    public void endTransaction() {
        if (transaction != null) {
            transaction.close();
            transaction = null;
        }
    }

    /** Called when the framework has given the connection back, which need not have ended its transaction. */
    public void release() {
        for (WriteScope open : new WriteScope[] {transaction, escaped}) {
            if (open != null) {
                closeAfterCommit(open, target);
            }
        }
        transaction = null;
        escaped = null;
    }

    /** A scan that began before the commit would miss the rows, so their writes stay open while the transaction is. */
    public static void closeAfterCommit(WriteScope writes, Connection used) {
        after(() -> DataAccess.isInTransaction(used), MOST_LOOKS, writes::close);
    }

    /** Runs the step once the condition no longer holds, or has been looked at that often. */
    public static void after(BooleanSupplier condition, long looks, Runnable step) {
        if (looks > 0 && condition.getAsBoolean()) {
            SOON.execute(() -> after(condition, looks - 1, step));
        } else {
            step.run();
        }
    }

    /**
     * What a framework knows of the row that it is about to update, beyond what the statement shows. An entity's update writes
     * every column back, so without this each one would have to share its keys.
     */
    public interface LoadedRow {

        /** Whether the row is in that table, and its id is among the values that an update's condition requires. */
        boolean isTargetOf(String table, List<@Nullable Object> matched);

        /** What the column held when the row was loaded; null if that was null, or is not known. */
        @Nullable
        Object valueOf(String column);

        /** Whether the column holds that value both before the update and after it. */
        boolean keeps(String column);
    }
}
