package dev.bloomguard.sample.demo;

import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.stereotype.Component;

/** Counts the statements that reach the JDBC driver, whoever sends them. */
@Component
public class QueryCounter implements BeanPostProcessor {
    private final LongAdder queries = new LongAdder();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof DataSource dataSource
                ? ProxyDataSourceBuilder.create(dataSource)
                        .beforeQuery((execution, statements) -> queries.increment())
                        .build()
                : bean;
    }

    public long count() {
        return queries.sum();
    }
}
