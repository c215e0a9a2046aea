package dev.bloomguard.spring.instances;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;

/** PostgreSQL's driver, counting for each database the statements other than the guarded method's own. */
public final class CountingDriver extends org.postgresql.Driver {

    static final String PROPERTY = "spring.datasource.driver-class-name=" + CountingDriver.class.getName();

    /** While a test holds the permit, the statements of scans wait. */
    static final Semaphore SCANS = new Semaphore(1);

    private static final Map<String, AtomicLong> BY_URL = new ConcurrentHashMap<>();

    static AtomicLong statements(String url) {
        return BY_URL.computeIfAbsent(url, first -> new AtomicLong());
    }

    @Override
    public Connection connect(String url, Properties info) throws SQLException {
        ProxyFactory connection = new ProxyFactory(Connection.class, (MethodInterceptor) call -> {
            Object result = call.proceed();
            boolean isLookup = Arrays.asList(call.getArguments()).contains(Instance.Orders.LOOKUP);
            return result instanceof Statement && !isLookup
                    ? counting(result, call.getMethod().getReturnType(), url)
                    : result;
        });
        connection.setTarget(super.connect(url, info));
        return (Connection) connection.getProxy();
    }

    private static Object counting(Object statement, Class<?> type, String url) {
        ProxyFactory proxy = new ProxyFactory(type, (MethodInterceptor) call -> {
            if (call.getMethod().getName().startsWith("execute")) {
                statements(url).incrementAndGet();
                if (Stream.of(new Throwable().getStackTrace())
                        .anyMatch(it -> it.getClassName().endsWith("Scanner$Preparation"))) {
                    SCANS.acquire();
                    SCANS.release();
                }
            }
            return call.proceed();
        });
        proxy.setTarget(statement);
        return proxy.getProxy();
    }
}
