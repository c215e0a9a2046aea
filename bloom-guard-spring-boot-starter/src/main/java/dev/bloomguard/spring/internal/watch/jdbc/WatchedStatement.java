package dev.bloomguard.spring.internal.watch.jdbc;

import dev.bloomguard.spring.internal.watch.jdbc.StatementPlan.Reader;
import java.lang.reflect.Method;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stands in for a JDBC statement that may add keys: it notes the parameters, and runs each call as an execution. */
final class WatchedStatement implements Proxies.Handler {

    private final WatchedConnection connection;
    private final Statement statement;
    private final Statement standIn;
    private final @Nullable StatementPlan prepared;
    private final Map<Integer, @Nullable Object> parameters = new HashMap<>();
    private final List<NewKeys> batch = new ArrayList<>();

    /** The last one, whose rows the application may be yet to read. */
    private @Nullable Execution execution;

    /** @param prepared null for a plain statement, which gets its SQL with each call */
    WatchedStatement(
            WatchedConnection connection, Class<?> type, Statement statement, @Nullable StatementPlan prepared) {
        this.connection = connection;
        this.statement = statement;
        this.prepared = prepared;
        this.standIn = (Statement) Proxies.of(type, this);
    }

    Statement standIn() {
        return standIn;
    }

    @Override
    public @Nullable Object handle(Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        switch (name) {
            case "execute", "executeUpdate", "executeLargeUpdate", "executeQuery" -> {
                return execute(method, arguments);
            }
            case "executeBatch", "executeLargeBatch" -> {
                List<NewKeys> keys = new ArrayList<>(batch);
                batch.clear();
                return run(keys, prepared, method, arguments);
            }
            case "getGeneratedKeys", "getResultSet" -> {
                return handOut(Proxies.call(statement, method, arguments), name.equals("getResultSet"));
            }
            case "getConnection" -> {
                return connection.standIn();
            }
            case "close" -> {
                try (statement) {
                    finish();
                }
                return null;
            }
            default -> {
                if (name.equals("unwrap")) {
                    connection.escape();
                }
                Object result = Proxies.call(statement, method, arguments);
                note(name, arguments);
                return result;
            }
        }
    }

    private void note(String name, Object[] arguments) throws SQLException {
        if (name.startsWith("set") && arguments.length >= 2 && arguments[0] instanceof Integer index) {
            // A calendar shifts the value in a way that is not followed.
            boolean shifted = arguments[arguments.length - 1] instanceof Calendar;
            parameters.put(index, name.equals("setNull") ? null : shifted ? NewKeys.Missing.UNKNOWN : arguments[1]);
        } else if (name.equals("clearParameters")) {
            parameters.clear();
        } else if (name.equals("clearBatch")) {
            batch.clear();
        } else if (name.equals("addBatch")) {
            addToBatch(arguments);
        }
    }

    private void addToBatch(Object[] arguments) throws SQLException {

        StatementPlan plan = prepared != null ? prepared : connection.plan(arguments, false);
        if (prepared != null && !batch.isEmpty()) {
            bind(prepared, batch);
        } else if (plan != null) {
            batch.addAll(keysOf(plan));
        }
    }

    private List<NewKeys> keysOf(StatementPlan plan) throws SQLException {
        List<NewKeys> keys = new ArrayList<>(plan.keys().size());
        plan.keys().forEach(each -> keys.add(new NewKeys(each, connection)));
        bind(plan, keys);
        return keys;
    }

    private void bind(StatementPlan plan, List<NewKeys> keys) throws SQLException {
        for (NewKeys some : keys) {
            some.bind(parameters, plan.reader() != Reader.NOBODY);
        }
    }

    private @Nullable Object execute(Method method, Object[] arguments) throws Throwable {
        StatementPlan plan = arguments.length == 0
                ? prepared
                : connection.plan(arguments, !method.getName().equals("executeQuery"));
        return plan == null
                ? run(new ArrayList<>(), null, method, arguments)
                : run(keysOf(plan), plan, method, arguments.length == 0 ? arguments : plan.arguments());
    }

    private @Nullable Object run(List<NewKeys> keys, @Nullable StatementPlan plan, Method method, Object[] arguments)
            throws Throwable {
        finish();
        keys.removeIf(some -> !some.hasNews());
        if (keys.isEmpty()) {
            return Proxies.callAsking(statement, method, arguments);
        }
        execution = connection.beginExecution(statement);
        return handOut(execution.run(keys, plan == null ? Reader.NOBODY : plan.reader(), method, arguments), true);
    }

    private @Nullable Object handOut(@Nullable Object result, boolean isResult) {
        return execution != null && result instanceof ResultSet rows
                ? execution.handOut(rows, isResult, standIn)
                : result;
    }

    private void finish() {
        if (execution != null) {
            execution.finish();
        }
    }
}
