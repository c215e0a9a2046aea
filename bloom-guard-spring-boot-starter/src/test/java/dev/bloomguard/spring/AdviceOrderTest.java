package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.transaction.annotation.Transactional;

class AdviceOrderTest {

    private final AtomicInteger connections = new AtomicInteger();
    private final ConcurrentMapCacheManager caches = new ConcurrentMapCacheManager("users");
    private final DataSource counting =
            new DelegatingDataSource(
                    new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1")) {
                @Override
                public Connection getConnection() throws SQLException {
                    // The guard's own scans run on other threads.
                    if (Thread.currentThread().equals(caller)) {
                        connections.incrementAndGet();
                    }
                    return super.getConnection();
                }
            };
    private final Thread caller = Thread.currentThread();
    private final ConfigurableApplicationContext app = TestApp.of(Advice.class, Users.class)
            .database()
            .bean("dataSource", DataSource.class, () -> counting)
            .bean("caches", ConcurrentMapCacheManager.class, () -> caches)
            .start();

    @EnableCaching
    @EnableMethodSecurity
    static class Advice {}

    static class Users {

        private final JdbcTemplate jdbc;

        Users(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @BloomGuarded("users")
        @Cacheable("users")
        @Transactional
        public String name(long id) {
            return jdbc.queryForObject("select max(name) from users where id = ?", String.class, id);
        }

        @BloomGuarded("users")
        @PreAuthorize("denyAll()")
        public String secret(long id) {
            return "secret";
        }
    }

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void rejectionBorrowsNoConnectionAndLeavesNoCacheEntry() {
        Users users = app.getBean(Users.class);
        connections.set(0);

        assertThat(users.name(9)).isNull();
        assertThat(connections).hasValue(0);
        assertThat(users.name(1)).isEqualTo("ada");
        assertThat(users.name(1)).isEqualTo("ada");
        assertThat(connections).hasValue(1);
        assertThat(((ConcurrentMapCache) caches.getCache("users")).getNativeCache())
                .containsOnlyKeys(1L);
    }

    @Test
    void deniedCallerCannotTellWhichKeysExist() {
        Users users = app.getBean(Users.class);

        assertThatThrownBy(() -> users.secret(1)).isInstanceOf(AccessDeniedException.class);
        assertThatThrownBy(() -> users.secret(9)).isInstanceOf(AccessDeniedException.class);
    }
}
