package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.access.Proxies;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.hibernate.engine.jdbc.spi.JdbcCoordinator;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.jdbc.WorkExecutorVisitable;
import org.hibernate.resource.jdbc.spi.JdbcSessionContext;
import org.hibernate.resource.jdbc.spi.JdbcSessionOwner;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Shows a factory's {@link StatementTap} the statements of a session that would pass it by: those of {@code doWork}, and
 * all of them if the session has another inspector. A stateless session has none before Hibernate 6.5. Hibernate has no
 * hook for either, so two private fields of the new session are replaced, which are the same from 6.4 to 7.4.
 */
final class SessionTap {

    private static final Log LOG = LogFactory.getLog(SessionTap.class);
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private SessionTap() {}

    /** Called for each new session, before any other thread can see it. */
    static void connect(JdbcSessionOwner owner) {
        if (!(owner instanceof SharedSessionContractImplementor session)
                || !(session.getFactory().getSessionFactoryOptions().getStatementInspector()
                        instanceof StatementTap tap)
                || !tap.hasListeners()) {
            return;
        }
        try {
            JdbcSessionContext context = owner.getJdbcSessionContext();
            StatementInspector own = context.getStatementInspector();
            if (!tap.equals(own)) {
                replace(context, "statementInspector", tap.around(own));
            }
            replace(session, "jdbcCoordinator", tapped(session.getJdbcCoordinator(), tap));
        } catch (RuntimeException | LinkageError otherFields) {
            if (WARNED.compareAndSet(false, true)) {
                LOG.warn(
                        "Guards cannot see what this Hibernate writes in doWork, or in a session with an inspector of"
                                + " its own. Use @BloomAdd for such writes, or set sharing to database.",
                        otherFields);
            }
        }
    }

    private static void replace(Object holder, String name, Object value) {
        Field field = Objects.requireNonNull(ReflectionUtils.findField(holder.getClass(), name), name);
        ReflectionUtils.makeAccessible(field);
        ReflectionUtils.setField(field, holder, value);
    }

    private static JdbcCoordinator tapped(JdbcCoordinator coordinator, StatementTap tap) {
        return Proxies.of(JdbcCoordinator.class, (method, arguments) -> {
            if (arguments.length == 1 && arguments[0] instanceof WorkExecutorVisitable<?> work) {
                return run(work, coordinator, tap);
            }
            return Proxies.call(coordinator, method, arguments);
        });
    }

    private static <T> T run(WorkExecutorVisitable<T> work, JdbcCoordinator coordinator, StatementTap tap) {
        return coordinator.coordinateWork((executor, connection) -> work.accept(executor, (Connection)
                Proxies.like(connection, (method, arguments) -> call(connection, method, arguments, tap))));
    }

    /** Passes on a call of the work's connection or of a plain statement, once the tap has seen its SQL. */
    private static @Nullable Object call(Object target, Method method, Object[] arguments, StatementTap tap)
            throws Throwable {
        String name = method.getName();
        boolean runsSql = name.startsWith("prepare") || name.startsWith("execute") || name.equals("addBatch");
        if (runsSql && arguments.length > 0 && arguments[0] instanceof String sql) {
            tap.showWork(sql);
        }
        if (target instanceof Connection connection
                && (reachesTheDriver(method) || asksForUpdatableRows(name, arguments))
                && !connection.isReadOnly()) {
            tap.showWork(null);
        }
        Object result = Proxies.call(target, method, arguments);
        return name.equals("createStatement") && result instanceof Statement statement
                ? Proxies.like(statement, (called, given) -> call(statement, called, given, tap))
                : result;
    }

    /** The driver writes the rows of such a result with SQL of its own. */
    private static boolean asksForUpdatableRows(String method, Object[] arguments) {
        int concurrency = method.equals("createStatement") ? 1 : 2;
        return arguments.length > concurrency && Objects.equals(arguments[concurrency], ResultSet.CONCUR_UPDATABLE);
    }

    /** A driver's own methods can write without any SQL passing here, as PostgreSQL's {@code CopyManager} does. */
    private static boolean reachesTheDriver(Method method) {
        return method.getName().equals("unwrap")
                || !method.getDeclaringClass().getName().startsWith("java.");
    }
}
