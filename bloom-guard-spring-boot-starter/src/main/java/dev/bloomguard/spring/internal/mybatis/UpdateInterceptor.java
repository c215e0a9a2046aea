package dev.bloomguard.spring.internal.mybatis;

import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.jspecify.annotations.Nullable;

/**
 * Tells a session that an update is over. MyBatis may ask for generated keys and never read them, and the {@code REUSE}
 * executor leaves its statement open, so the connection alone cannot tell.
 */
@Intercepts(
        @Signature(
                type = Executor.class,
                method = "update",
                args = {MappedStatement.class, Object.class}))
final class UpdateInterceptor implements Interceptor {

    @Override
    public @Nullable Object intercept(Invocation invocation) throws Throwable {
        try {
            return invocation.proceed();
        } finally {
            Executor executor = (Executor) invocation.getTarget();
            if (!executor.isClosed() && executor.getTransaction() instanceof WatchedSession session) {
                session.finishUpdates();
            }
        }
    }
}
