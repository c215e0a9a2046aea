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

/** Counts the statements that reach the JDBC driver, whoever sends them. */
@Component
public class QueryCounter implements BeanPostProcessor {
    private final LongAdder queries = new LongAdder();
    private final List<Consumer<QueryInfo>> watchers = new CopyOnWriteArrayList<>();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof DataSource dataSource
                ? ProxyDataSourceBuilder.create(dataSource)
                        .beforeQuery((execution, statements) -> {
                            queries.increment();
                            watchers.forEach(statements::forEach);
                        })
                        .build()
                : bean;
    }

    public long count() {
        return queries.sum();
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
