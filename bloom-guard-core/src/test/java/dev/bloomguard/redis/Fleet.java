package dev.bloomguard.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.sharing.Sharing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.LongStream;
import org.awaitility.core.ConditionFactory;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Instances of one application in one JVM, each with its own client, on one table of positive keys. */
public final class Fleet implements AutoCloseable {

    /** The long lease lets a slow machine reject, and widens the time in which a stale answer could do harm. */
    static final Duration LEASE = Duration.ofMillis(50);

    private static final Logger LOG = Logger.getLogger("dev.bloomguard.sharing");

    final Set<Long> table = ConcurrentHashMap.newKeySet();
    final List<BloomGuard> guards = new CopyOnWriteArrayList<>();
    final List<String> warnings = new CopyOnWriteArrayList<>();

    private final String name;
    private final List<RedissonClient> clients = new ArrayList<>();
    private final AtomicLong keys = new AtomicLong();
    private final AtomicLong writes = new AtomicLong();
    private final AtomicLong wrongRejections = new AtomicLong();
    private CompletableFuture<Void> traffic = CompletableFuture.completedFuture(null);
    private volatile boolean stopping;

    private final Handler handler = new Handler() {
        @Override
        public void publish(LogRecord record) {
            if (record.getLevel().equals(Level.WARNING)) {
                warnings.add(record.getMessage());
            }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    Fleet(String name) {
        this.name = name;
        LOG.addHandler(handler);
    }

    public static Config single(String address) {
        Config config = new Config();
        config.useSingleServer().setAddress(address).setConnectionMinimumIdleSize(1);
        return config;
    }

    public static RedissonClient connect(Config config) {
        return Redisson.create(config.setNettyThreads(2).setThreads(1));
    }

    static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(20));
    }

    RedissonClient client(Config config) {
        RedissonClient client = connect(config);
        clients.add(client);
        return client;
    }

    RedisSharing sharing(Config config) {
        return RedisSharing.of(client(config)).lease(LEASE);
    }

    BloomGuard start(Config config) {
        return start(sharing(config), builder -> builder);
    }

    /** Starts an instance and its warm-up. False positives are rare enough not to hide a missed key. */
    BloomGuard start(Sharing sharing, UnaryOperator<BloomGuard.Builder> settings) {
        BloomGuard guard = settings.apply(
                        BloomGuard.builder(name).keys(table::forEach).errorRate(1e-6))
                .sharing(sharing)
                .build();
        guards.add(guard);
        CompletableFuture<Void> unused = guard.rebuild();
        return guard;
    }

    long newKey() {
        return keys.incrementAndGet();
    }

    /** Commits a row and looks it up everywhere at once. At times a flood comes first, so that a lease is running. */
    long write(BloomGuard writer) {
        long key = newKey();
        if (key % 400 < 200) {
            guards.forEach(guard -> LongStream.range(0, 20).forEach(i -> guard.mightExist(-key)));
        }
        writer.add(key);
        commit(key);
        return key;
    }

    void commit(long key) {
        table.add(key);
        wrongRejections.addAndGet(
                guards.stream().filter(guard -> !guard.mightExist(key)).count());
        writes.incrementAndGet();
    }

    /** Has the instances write in turn, until the fleet is closed. */
    void startTraffic() {
        traffic = CompletableFuture.runAsync(
                () -> {
                    for (int turn = 0; !stopping; turn++) {
                        write(guards.get(turn % guards.size()));
                    }
                },
                task -> new Thread(task, "traffic").start());
        awaitWrites();
    }

    void awaitWrites() {
        long target = writes.get() + 10;
        eventually().until(() -> writes.get() >= target || traffic.isCompletedExceptionally());
    }

    void awaitProtection() {
        eventually()
                .untilAsserted(() -> assertThat(guards).allSatisfy(guard -> {
                    assertThat(guard.status().reason()).isEqualTo("rejecting");
                    assertThat(guard.mightExist(-newKey())).isFalse();
                }));
    }

    void awaitReason(String text) {
        eventually()
                .untilAsserted(() -> assertThat(guards).allSatisfy(guard -> {
                    assertThat(guard.status().reason()).contains(text);
                    assertThat(guard.mightExist(-newKey())).isTrue();
                }));
    }

    /** Lets the fault strike, and waits until every instance has scanned again and rejects. */
    void awaitRebuildAfter(Runnable fault) {
        List<Long> scans = guards.stream().map(guard -> guard.status().scans()).toList();
        fault.run();
        for (int i = 0; i < scans.size(); i++) {
            int index = i;
            eventually().until(() -> guards.get(index).status().scans() > scans.get(index));
        }
        awaitProtection();
    }

    /** Checks that protection is back and that no row is or was rejected. */
    void assertHealed() {
        awaitProtection();
        stopTraffic();
        for (BloomGuard guard : guards) {
            assertThat(table.stream().filter(key -> !guard.mightExist(key)).count())
                    .as("rows rejected now")
                    .isZero();
        }
        assertThat(wrongRejections).as("rows rejected just after their commit").hasValue(0);
    }

    private void stopTraffic() {
        stopping = true;
        traffic.join();
    }

    @Override
    public void close() {
        try {
            stopTraffic();
        } finally {
            LOG.removeHandler(handler);
            guards.forEach(BloomGuard::close);
            clients.forEach(RedissonClient::shutdown);
        }
    }
}
