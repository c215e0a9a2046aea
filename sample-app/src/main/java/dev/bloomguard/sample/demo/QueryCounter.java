package dev.bloomguard.sample.demo;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.QueryInfo;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.stereotype.Component;

/** Counts the statements that reach the JDBC driver, and tells the guard's own from the application's. */
@Component
public class QueryCounter implements BeanPostProcessor {
    private final LongAdder ofApplication = new LongAdder();
    private final LongAdder ofGuard = new LongAdder();
    private final List<Consumer<QueryInfo>> watchers = new CopyOnWriteArrayList<>();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof DataSource dataSource
                ? ProxyDataSourceBuilder.create(dataSource)
                        .beforeQuery((execution, statements) -> {
                            (isTheGuards(statements.get(0)) ? ofGuard : ofApplication).increment();
                            watchers.forEach(statements::forEach);
                        })
                        .build()
                : bean;
    }

    /** The guard's statements are a part of the queries. */
    public record Counts(long queries, long guardStatements) {
        Counts since(Counts earlier) {
            return new Counts(queries - earlier.queries, guardStatements - earlier.guardStatements);
        }
    }

    public Counts counts() {
        long guardStatements = ofGuard.sum();
        return new Counts(ofApplication.sum() + guardStatements, guardStatements);
    }

    /**
     * Call it on the thread that sends the statement. The guard reads rows on threads of its own. On the caller's thread
     * it only asks whether a read-only transaction has written, and that question names no table of the application.
     */
    static boolean isTheGuards(QueryInfo statement) {
        String sql = statement.getQuery();
        return Thread.currentThread().getName().startsWith("bloom-guard-")
                || !(sql.contains(" product ") || sql.contains(" account "));
    }

    /** Shows the watcher every statement that begins while the work runs, on the thread that sends it. */
    <T> T watch(Consumer<QueryInfo> watcher, Supplier<T> work) {
        watchers.add(watcher);
        try {
            return work.get();
        } finally {
            watchers.remove(watcher);
        }
    }
}
