package dev.bloomguard.internal.engine;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.sharing.Sharing;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Several guards on one runtime, with real threads. */
class SharedRuntimeTest {

    private final GuardRuntime runtime = new GuardRuntime();
    private final List<BloomGuard> guards = new ArrayList<>();
    private final CountDownLatch tableLock = new CountDownLatch(1);

    @AfterEach
    void closeGuards() {
        tableLock.countDown();
        guards.forEach(BloomGuard::close);
    }

    @Test
    void blockedScansDelayNeitherOtherGuardsNorTheWatchOnACatchUp() throws Exception {
        AtomicBoolean catchUpHangs = new AtomicBoolean();
        BloomGuard caughtUp = guard(builder -> builder.keys(sink -> {})
                .catchUp(
                        sink -> {
                            if (catchUpHangs.get()) {
                                tableLock.await();
                            }
                        },
                        ofMillis(50)));
        caughtUp.rebuild().get(30, SECONDS);
        List<CompletableFuture<Void>> blocked = IntStream.range(0, 3)
                .mapToObj(i -> guard(builder -> builder.keys(sink -> tableLock.await()))
                        .rebuild())
                .toList();

        guard(builder -> builder.keys(new QueryableTable())).rebuild().get(30, SECONDS);
        catchUpHangs.set(true);

        await().atMost(ofSeconds(30)).until(() -> caughtUp.mightExist(700));
        assertThat(blocked).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void twoHundredGuardsShareAFewThreadsWhichEndWithTheLast() {
        Set<Thread> before = guardThreads();
        IntStream.range(0, 200)
                .mapToObj(
                        i -> guard(builder -> builder.keys(new QueryableTable()).sharing(Sharing.database()))
                                .rebuild())
                .toList()
                .forEach(CompletableFuture::join);
        guards.parallelStream().forEach(guard -> guard.mightExist(700));

        Set<Thread> started = guardThreads();
        started.removeAll(before);
        assertThat(started).hasSizeBetween(3, 12);

        guards.forEach(BloomGuard::close);
        await().atMost(ofSeconds(5)).until(() -> started.stream().noneMatch(Thread::isAlive));
    }

    @Test
    void guardsAskForTheirKeyFormatsTogetherAndScanOnTheScanThread() throws Exception {
        CountDownLatch allAsk = new CountDownLatch(4);
        List<String> threads = new CopyOnWriteArrayList<>();
        KeySource distant = new KeySource() {
            @Override
            public KeyFormat keyFormat() throws InterruptedException {
                threads.add(Thread.currentThread().getName());
                allAsk.countDown();
                allAsk.await();
                return KeyFormat.exact();
            }

            @Override
            public void forEach(Consumer<Object> sink) {
                threads.add(Thread.currentThread().getName());
            }
        };

        CompletableFuture.allOf(IntStream.range(0, 4)
                        .mapToObj(i -> guard(builder -> builder.keys(distant)).rebuild())
                        .toArray(CompletableFuture[]::new))
                .get(30, SECONDS);

        assertThat(threads).hasSize(8);
        assertThat(threads.subList(0, 4)).containsOnly("bloom-guard-probe");
        assertThat(threads.subList(4, 8)).containsOnly("bloom-guard-scan");
    }

    @Test
    void statementRunsWithoutTheTenantOfItsCaller() {
        ThreadLocal<String> tenant = new InheritableThreadLocal<>();
        QueryableTable table = new QueryableTable();
        List<Optional<String>> seen = new CopyOnWriteArrayList<>();
        table.inStatement = keys -> seen.add(Optional.ofNullable(tenant.get()));
        tenant.set("acme");

        guard(builder -> builder.keys(table).sharing(Sharing.database())).mightExist(700);

        await().untilAsserted(() -> assertThat(seen).containsExactly(Optional.empty()));
    }

    @Test
    void rowsThatOthersInsertDuringAFloodAreNeverRejected() {
        QueryableTable table = new QueryableTable();
        BloomGuard guard = guard(builder -> builder.keys(table).sharing(Sharing.database()));
        AtomicLong keys = new AtomicLong(1_000);

        List<CompletableFuture<Boolean>> callers = IntStream.range(0, 64)
                .mapToObj(caller -> CompletableFuture.supplyAsync(
                        () -> IntStream.range(0, 50).allMatch(round -> {
                            long key = keys.incrementAndGet();
                            guard.mightExist(key);
                            table.rows.add(key);
                            return guard.mightExist(key);
                        }),
                        task -> new Thread(task).start()))
                .toList();

        assertThat(callers).allMatch(CompletableFuture::join);
        assertThat(guard.status().confirmed()).isGreaterThan(1_600);
        assertThat(table.statements).hasSizeLessThan(1_600);
    }

    private BloomGuard guard(Consumer<GuardBuilder> settings) {
        GuardBuilder builder = new GuardBuilder("guard-" + guards.size()).schedulers(runtime::newScheduler);
        settings.accept(builder);
        guards.add(builder.build());
        return guards.get(guards.size() - 1);
    }

    private static Set<Thread> guardThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("bloom-guard"))
                .collect(Collectors.toCollection(HashSet::new));
    }
}
