package dev.bloomguard.spring.internal.jpa;

import java.lang.reflect.Field;
import java.util.Objects;
import org.hibernate.StatelessSession;
import org.hibernate.StatelessSessionBuilder;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.resource.jdbc.spi.JdbcSessionContext;
import org.hibernate.resource.jdbc.spi.JdbcSessionOwner;
import org.hibernate.resource.jdbc.spi.StatementInspector;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Connects stateless sessions to their factory's {@link StatementTap} on Hibernate before 6.5, which is the one in Boot
 * 3.2. It gives them neither an inspector nor events, so no guard would notice their writes.
 */
final class StatelessTap {

    private static final boolean NEEDED =
            !ClassUtils.hasMethod(StatelessSessionBuilder.class, "statementInspector", StatementInspector.class);

    private StatelessTap() {}

    /** Called for each new session, before any other thread can see it. */
    static void connect(JdbcSessionOwner owner) {
        if (NEEDED
                && owner instanceof StatelessSession
                && owner instanceof SharedSessionContractImplementor session
                && session.getFactory().getSessionFactoryOptions().getStatementInspector()
                        instanceof StatementTap tap) {
            JdbcSessionContext context = owner.getJdbcSessionContext();
            Field inspector =
                    Objects.requireNonNull(ReflectionUtils.findField(context.getClass(), "statementInspector"));
            ReflectionUtils.makeAccessible(inspector);
            // The application's own inspector stays out, as it does without the starter.
            ReflectionUtils.setField(inspector, context, (StatementInspector) sql -> {
                tap.show(sql);
                return sql;
            });
        }
    }
}
