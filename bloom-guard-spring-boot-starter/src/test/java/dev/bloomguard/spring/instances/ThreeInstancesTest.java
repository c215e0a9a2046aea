package dev.bloomguard.spring.instances;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import dev.bloomguard.testservers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Three instances on one PostgreSQL, while Redis fails for real. {@code -Dsoak} makes it the long run. */
class ThreeInstancesTest {

    private static final boolean SOAK = Boolean.getBoolean("soak");

    private final List<Instance> instances = new ArrayList<>();
    private Database database;
    private JdbcTemplate console;
    private RedisServer redis;

    @BeforeEach
    void startServers() {
        database = Postgres.shared().newDatabase();
        console = new JdbcTemplate(new DriverManagerDataSource(database.url(), database.user(), database.password()));
        console.execute("create table orders (id bigint primary key)");
        redis = RedisServer.start();
    }

    @AfterEach
    void stop() {
        instances.parallelStream().forEach(Instance::close);
        if (redis != null) {
            redis.close();
        }
    }

    @Test
    void noCommittedRowIsRejectedOnAnyInstanceThroughFaults() {
        start(3);
        List<Runnable> faults = List.of(
                () -> redis.cli("flushall"),
                () -> whileOpen(redis::freeze, redis::thaw),
                () -> whileOpen(redis::kill, redis::restart),
                () -> redis.cli("client", "kill", "type", "normal"),
                () -> whileOpen(
                        () -> redis.cli("config", "set", "maxmemory", "1"),
                        () -> redis.cli("config", "set", "maxmemory", "0")),
                () -> whileOpen(
                        () -> redis.cli("acl", "setuser", "default", "-info"),
                        () -> redis.cli("acl", "setuser", "default", "+info")));
        int faultCount = SOAK ? 36 : 3;
        Traffic traffic = new Traffic(instances);
        try (traffic) {
            for (int i = 0; i < faultCount; i++) {
                awaitRejections();
                faults.get(i % faults.size()).run();
            }
            awaitRejections();
        }

        long inserts = traffic.inserts.get();
        System.out.println(
                inserts + " inserts, " + faultCount + " faults, " + traffic.wrongRejections + " wrong rejections");
        assertThat(traffic.wrongRejections).hasValue(0);
        assertThat(inserts).isGreaterThanOrEqualTo(SOAK ? 100_000 : 1_000);
        for (Instance instance : instances) {
            assertThat(LongStream.rangeClosed(1, inserts).allMatch(instance::mightExist))
                    .isTrue();
        }
    }

    @Test
    void theSameTrafficFindsWrongRejectionsWithoutSharing() {
        start(2, "bloom-guard.sharing=none");
        try (Traffic traffic = new Traffic(instances)) {
            eventually(() -> traffic.inserts.get() > 10);
            assertThat(traffic.wrongRejections).hasPositiveValue();
        }
    }

    @Test
    void refusedWriteRollsItsTransactionBack() {
        start(1, "bloom-guard.redis.when-cut-off=refuse-writes");
        Instance.Orders orders = instances.get(0).orders();
        orders.insert(1);
        redis.kill();
        assertThatThrownBy(() -> orders.insert(2)).hasMessageContaining("Guard 'orders' refused a write");
        assertThat(console.queryForList("select id from orders", Long.class)).containsExactly(1L);
        assertThat(orders.exists(1)).isTrue();
    }

    private void start(int count, String... properties) {
        for (int i = 0; i < count; i++) {
            instances.add(Instance.start(database, redis, properties));
        }
        eventually(() -> instances.stream().allMatch(it -> it.status().rejecting()));
    }

    /** Holds a fault until every guard has noticed it and a write has gone through all the same. */
    private void whileOpen(Runnable fault, Runnable repair) {
        fault.run();
        try {
            eventually(() -> instances.stream().noneMatch(it -> it.status().rejecting()));
            long rows = rows();
            eventually(() -> rows() > rows + 50);
        } finally {
            repair.run();
        }
    }

    private long rows() {
        return console.queryForObject("select count(*) from orders", Long.class);
    }

    /** Waits until protection is back by itself, and has been put to work on every instance. */
    private void awaitRejections() {
        long enough = SOAK ? 3_000 : 300;
        for (Instance instance : instances) {
            long before = instance.status().rejected();
            eventually(() -> instance.status().rejected() > before + enough / instances.size());
        }
    }

    private static void eventually(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(2)).until(condition);
    }
}
