package dev.bloomguard.spring.internal.source;

import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;

/** Whether a data source gives the guard's threads the same database that it gives the application's. */
public enum DataSourceKind {
    /** A pool or a driver, which treats all threads alike. */
    PLAIN,
    /** A router, which exists to choose a database by the calling thread. */
    ROUTER,
    /** Anything else. It may only trace statements, or it may set a schema or a tenant on each connection. */
    UNKNOWN;

    private static final String SPRING = "org.springframework.jdbc.datasource.";
    private static final String TRANSACTION_AWARE = SPRING + "TransactionAwareDataSourceProxy";
    private static final boolean HAS_SPRING_JDBC =
            ClassUtils.isPresent(SPRING + "DelegatingDataSource", DataSourceKind.class.getClassLoader());

    /** Wrappers that choose nothing. A subclass of one may. */
    private static final List<String> TRANSPARENT =
            List.of(SPRING + "DelegatingDataSource", SPRING + "LazyConnectionDataSourceProxy", TRANSACTION_AWARE);

    /** The routers that are usual beside MyBatis-Plus or MyBatis-Flex, and do not extend Spring's. */
    private static final List<String> ROUTERS = List.of(
            "com.baomidou.dynamic.datasource.ds.AbstractRoutingDataSource",
            "com.baomidou.dynamic.datasource.AbstractRoutingDataSource",
            "com.baomidou.mybatisplus.extension.plugins.datasource.ShardingDatasource",
            "com.mybatisflex.core.datasource.FlexDataSource");

    private static final List<String> POOLS_AND_DRIVERS = List.of(
            "com.zaxxer.hikari.",
            "org.apache.tomcat.jdbc.pool.",
            "org.apache.tomcat.dbcp.",
            "org.apache.commons.dbcp2.",
            "com.mchange.v2.c3p0.",
            "com.alibaba.druid.pool.DruidDataSource",
            "com.alibaba.druid.spring.boot",
            "io.agroal.",
            "org.vibur.",
            "oracle.",
            "org.postgresql.",
            "com.mysql.",
            "org.mariadb.",
            "org.h2.",
            "com.microsoft.sqlserver.",
            "org.apache.ibatis.datasource.",
            "org.apache.shardingsphere.",
            SPRING + "DriverManagerDataSource",
            SPRING + "SimpleDriverDataSource",
            SPRING + "SingleConnectionDataSource",
            SPRING + "embedded.");

    public static DataSourceKind of(DataSource dataSource) {
        String name = dataSource.getClass().getName();
        if (TRANSPARENT.contains(name)) {
            return Spring.targetOf(dataSource) instanceof DataSource target ? of(target) : UNKNOWN;
        }
        if (routes(dataSource)) {
            return ROUTER;
        }
        // The name of a generated proxy begins like that of its class, and its advice may do anything.
        return !name.contains("$$") && POOLS_AND_DRIVERS.stream().anyMatch(name::startsWith) ? PLAIN : UNKNOWN;
    }

    private static boolean routes(DataSource dataSource) {
        for (Class<?> type = AopUtils.getTargetClass(dataSource); type != null; type = type.getSuperclass()) {
            if (ROUTERS.contains(type.getName())) {
                return true;
            }
        }
        return HAS_SPRING_JDBC
                && (Spring.isRouter(dataSource)
                        || (Spring.targetOf(dataSource) instanceof DataSource target && routes(target)));
    }

    /** Takes off the proxy that would hand out the connection of the calling thread's transaction. */
    static DataSource outsideTransactions(DataSource dataSource) {
        return dataSource.getClass().getName().equals(TRANSACTION_AWARE)
                        && Spring.targetOf(dataSource) instanceof DataSource target
                ? target
                : dataSource;
    }

    /** Loaded only if the application has spring-jdbc. */
    private static final class Spring {

        static @Nullable Object targetOf(DataSource wrapper) {
            return wrapper instanceof DelegatingDataSource delegating ? delegating.getTargetDataSource() : null;
        }

        static boolean isRouter(DataSource dataSource) {
            try {
                return dataSource.isWrapperFor(AbstractRoutingDataSource.class);
            } catch (SQLException | RuntimeException doesNotSay) {
                return false;
            }
        }
    }
}
