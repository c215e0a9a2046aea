package com.example.users;

import io.r2dbc.proxy.core.QueryExecutionInfo;
import io.r2dbc.proxy.listener.ProxyExecutionListener;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Records the statements that the application sends. The driver's proxy makes the instance, from its name in the URL. */
public class Statements implements ProxyExecutionListener {

    private static final Queue<String> SENT = new ConcurrentLinkedQueue<>();

    @Override
    public void beforeQuery(QueryExecutionInfo execution) {
        execution.getQueries().forEach(query -> SENT.add(query.getQuery()));
    }

    static void forget() {
        SENT.clear();
    }

    static long ofTheSource() {
        return SENT.stream().filter(Statements::isOfTheSource).count();
    }

    static long ofTheRepository() {
        return SENT.stream()
                .filter(sql -> sql.startsWith("SELECT") && !isOfTheSource(sql))
                .count();
    }

    /** The guard selects only the column that it looks in. */
    private static boolean isOfTheSource(String sql) {
        return sql.matches("SELECT (\\S+) FROM \\S+ WHERE \\1 IN .*");
    }
}
