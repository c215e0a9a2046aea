package dev.bloomguard.spring.internal.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.engine.GuardBuilder;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.testservers.Database;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.awaitility.core.ConditionFactory;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Guards that install and follow the key log of one database, with no audit to cover up a mistake. */
final class LoggedGuards implements AutoCloseable {
    static final Duration OVERLAP = Duration.ofSeconds(1);
    static final List<Driver> SERVERS = List.of(Driver.POSTGRESQL, Driver.MARIADB, Driver.MYSQL);

    final Console console;
    final boolean postgres;

    /** Changes or holds up the selects that the guards send. */
    volatile UnaryOperator<String> onSelect = sql -> sql;

    volatile boolean mayReadUncommitted = true;

    private final HikariDataSource pool;
    private final DataSource dataSource;
    private final GuardRuntime runtime = new GuardRuntime();
    private final KeyLogs logs = new KeyLogs(runtime::newScheduler);
    private final List<BloomGuard> guards = new ArrayList<>();

    LoggedGuards(Database database) {
        console = new Console(database);
        postgres = database.url().contains("postgresql");
        pool = console.pool(config -> {
            config.setMaximumPoolSize(6);
            config.setMinimumIdle(1);
        });
        dataSource = new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
                return watched(pool.getConnection());
            }
        };
    }

    /** Runs a test on each server at once, since it spends most of its time waiting. */
    static void onEach(List<Driver> servers, Consumer<LoggedGuards> test) {
        inParallel(servers.stream().map(Driver::newDatabase).map(database -> () -> {
            try (LoggedGuards guards = new LoggedGuards(database)) {
                test.accept(guards);
            } catch (RuntimeException | AssertionError failure) {
                throw new AssertionError(database.url() + ": " + failure, failure);
            }
        }));
    }

    static void inParallel(Stream<Runnable> tasks) {
        CompletableFuture.allOf(tasks.map(task -> CompletableFuture.runAsync(task, it -> new Thread(it).start()))
                        .toArray(CompletableFuture[]::new))
                .join();
    }

    private Connection watched(Connection connection) {
        return (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("prepareStatement")) {
                        arguments[0] = onSelect.apply((String) arguments[0]);
                    } else if (method.getName().equals("unwrap") && !mayReadUncommitted) {
                        return proxy;
                    } else if (method.getName().equals("setTransactionIsolation") && !mayReadUncommitted) {
                        return null;
                    }
                    try {
                        return method.invoke(connection, arguments);
                    } catch (InvocationTargetException failure) {
                        throw failure.getCause();
                    }
                });
    }

    /** A guard on {@code item.code}, of which "old" exists. It is rejecting by its log. */
    BloomGuard items() {
        console.run("create table if not exists item (code varchar(40) primary key, note varchar(40))");
        console.run("delete from item where code = 'old'", "insert into item (code) values ('old')");
        BloomGuard guard = start("select code from item");
        awaitLog(guard, "absent");
        return guard;
    }

    BloomGuard start(String query) {
        BloomGuard guard = build(query, true);
        guard.rebuild().join();
        return guard;
    }

    BloomGuard build(String query, boolean installs) {
        String name = "guard-" + guards.size();
        JdbcKeySource source = new JdbcKeySource(name, dataSource, query, FormatChoice.AUTO).onNamedDataSource();
        var options = new LogFollower.Options(true, installs, Duration.ZERO, OVERLAP, () -> 0);
        BloomGuard guard = new GuardBuilder(name)
                .keys(source)
                .sharing(Sharing.database())
                .keyLog(logs.of(source, options, Duration.ofMillis(5)))
                .errorRate(1e-9)
                .audit(0, 0)
                .schedulers(runtime::newScheduler)
                .build();
        guards.add(guard);
        return guard;
    }

    void insert(String code) {
        console.jdbc.update("insert into item (code) values (?)", code);
    }

    /** Waits until the log itself stops the key. */
    static void awaitLog(BloomGuard guard, Object absent) {
        eventually().untilAsserted(() -> {
            long before = guard.status().rejected();
            assertThat(guard.mightExist(absent)).as(guard.status().reason()).isFalse();
            assertThat(guard.status().rejected()).as(guard.status().reason()).isGreaterThan(before);
            assertThat(guard.status().reason()).isEqualTo("rejecting");
        });
    }

    /** Waits until the key is stopped by a confirmation, and the status gives that cause. */
    static void awaitConfirming(BloomGuard guard, Object absent, String cause) {
        eventually().untilAsserted(() -> {
            long before = guard.status().confirmed();
            assertThat(guard.mightExist(absent)).as(guard.status().reason()).isFalse();
            assertThat(guard.status().reason()).contains(cause);
            assertThat(guard.status().confirmed()).isGreaterThan(before);
        });
    }

    static ConditionFactory eventually() {
        return await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .atMost(Duration.ofSeconds(90));
    }

    @Override
    public void close() {
        guards.forEach(BloomGuard::close);
        logs.close();
        pool.close();
        console.close();
    }
}
