package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.spring.BloomGuarded;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.resource.transaction.spi.TransactionObserver;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.repository.Repository;

/**
 * Writers, readers and rebuilds run at once, and guarded answers are compared with unguarded ones. The seed fixes what
 * each thread does, though not how they interleave. For a longer run, set {@code stress.writes} and {@code stress.seed}.
 */
class JpaStressTest {

    private static final long SEED = Long.getLong("stress.seed", 1);
    private static final int WRITES = Integer.getInteger("stress.writes", 120);
    private static final int WRITERS = 4;
    private static final int READERS = 2;

    /** Short, so that rebuilds forget keys and slow commits outlast it. */
    private static final Duration OVERLAP = Duration.ofMillis(100);

    @Entity(name = "Stock")
    static class Stock {
        @Id
        @GeneratedValue
        Long id;

        @Column(unique = true)
        String sku;
    }

    interface Guarded extends JpaRepository<Stock, Long> {
        @Override
        @BloomGuarded
        boolean existsById(Long id);

        @BloomGuarded
        boolean existsBySku(String sku);
    }

    interface Unguarded extends Repository<Stock, Long> {
        boolean existsById(Long id);

        boolean existsBySku(String sku);
    }

    private record Keys(long id, String sku) {}

    /** Every key that a writer has tried, listed before its commit. None is used twice. */
    private final List<Keys> tried = new CopyOnWriteArrayList<>();

    private final Queue<String> wronglyRejected = new ConcurrentLinkedQueue<>();
    private final LongAdder found = new LongAdder();
    private final LongAdder slowCommits = new LongAdder();
    private final AtomicLong lastRebuildStart = new AtomicLong(System.nanoTime());

    /** A slow writer holds rebuilds off until it has checked its keys, or the next scan would mend a lost one unseen. */
    private final ReentrantReadWriteLock rebuilds = new ReentrantReadWriteLock(true);

    private volatile boolean writing = true;
    private JpaApp app;
    private Guarded guarded;
    private Unguarded unguarded;
    private List<BloomGuard> guards;

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void noCommittedKeyIsRejected(Server server) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (JpaApp started = JpaApp.start(
                server.newDatabase(),
                JpaApp.nestedIn(JpaStressTest.class),
                "bloom-guard.defaults.overlap=" + OVERLAP.toMillis() + "ms")) {
            app = started;
            guarded = app.bean(Guarded.class);
            unguarded = app.bean(Unguarded.class);
            guards = List.of(app.guard("stock-id"), app.guard("stock-sku"));

            List<CompletableFuture<Void>> others = new ArrayList<>();
            others.add(CompletableFuture.runAsync(this::rebuild, threads));
            IntStream.range(0, READERS)
                    .forEach(i -> others.add(
                            CompletableFuture.runAsync(() -> read(new Random(SEED * 100 + 50 + i)), threads)));
            try {
                CompletableFuture.allOf(IntStream.range(0, WRITERS)
                                .mapToObj(i ->
                                        CompletableFuture.runAsync(() -> write(i, new Random(SEED * 100 + i)), threads))
                                .toArray(CompletableFuture<?>[]::new))
                        .get(WRITES * 2L, TimeUnit.SECONDS);
            } finally {
                writing = false;
            }
            others.forEach(CompletableFuture::join);
            tried.forEach(this::compare);

            assertThat(wronglyRejected).as("rejected with seed %d", SEED).isEmpty();
            assertThat(found.sum()).isGreaterThan(WRITES);
            assertThat(slowCommits.sum()).isGreaterThan(WRITERS);
            assertThat(guards).allSatisfy(guard -> {
                assertThat(guard.status().open()).as("lookups passed in doubt").isZero();
                assertThat(guard.status().rejected()).as("rejections").isGreaterThan(WRITES);
                assertThat(guard.status().scans()).isGreaterThan(WRITERS);
            });
        } finally {
            threads.shutdownNow();
        }
    }

    private void rebuild() {
        while (writing) {
            long start = System.nanoTime();
            rebuilds.writeLock().lock();
            try {
                guards.forEach(guard -> guard.rebuild().join());
            } finally {
                rebuilds.writeLock().unlock();
            }
            lastRebuildStart.set(start);
        }
    }

    private void write(int writer, Random random) {
        List<Long> mine = new ArrayList<>();
        for (int i = 0; i < WRITES; i++) {
            String sku = "Sku-" + writer + "-" + i;
            int action = mine.isEmpty() ? 0 : random.nextInt(10);
            if (action == 9) {
                guarded.deleteById(mine.remove(random.nextInt(mine.size())));
                continue;
            }
            Long toChange = action >= 6 ? mine.get(random.nextInt(mine.size())) : null;
            int ending = random.nextInt(40);
            boolean rollBack = ending >= 34;
            Keys[] written = new Keys[1];
            app.transaction().executeWithoutResult(status -> {
                EntityManager entities = app.entities();
                Stock stock = toChange == null ? new Stock() : entities.find(Stock.class, toChange);
                stock.sku = sku;
                entities.persist(stock);
                written[0] = new Keys(stock.id, sku);
                tried.add(written[0]);
                // Otherwise it is the commit that flushes.
                if (ending % 2 == 0 || ending == 1) {
                    entities.flush();
                }
                if (ending == 0) {
                    outlastOverlapAndRebuild();
                } else if (ending == 1) {
                    slowTheCommitItself(entities);
                } else if (rollBack) {
                    status.setRollbackOnly();
                }
            });
            if (toChange == null && !rollBack) {
                mine.add(written[0].id());
            }
            compare(written[0]);
            if (rebuilds.getReadHoldCount() > 0) {
                rebuilds.readLock().unlock();
            }
        }
    }

    /** Added after the flush, this observer runs when the guard has done all that it can before the commit. */
    private void slowTheCommitItself(EntityManager entities) {
        entities.unwrap(SessionImplementor.class).getTransactionCoordinator().addObserver(new TransactionObserver() {
            @Override
            public void afterBegin() {}

            @Override
            public void beforeCompletion() {
                outlastOverlapAndRebuild();
            }

            @Override
            public void afterCompletion(boolean successful, boolean delayed) {}
        });
    }

    private void outlastOverlapAndRebuild() {
        long forgotten = System.nanoTime() + 2 * OVERLAP.toNanos();
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofMinutes(1))
                .until(() -> lastRebuildStart.get() - forgotten > 0);
        slowCommits.increment();
        rebuilds.readLock().lock();
    }

    private void read(Random random) {
        while (writing) {
            int count = tried.size();
            // Mostly the newest keys, whose commits are under way.
            int age = random.nextInt(random.nextBoolean() ? 2 * WRITERS : count + 1);
            if (age < count) {
                Keys keys = tried.get(count - 1 - age);
                compare(
                        random.nextBoolean()
                                ? keys
                                : new Keys(keys.id(), keys.sku().toUpperCase(Locale.ROOT)));
            }
            compare(new Keys(-1 - random.nextInt(1_000_000), "never-" + random.nextInt()));
        }
    }

    private void compare(Keys keys) {
        compare("id " + keys.id(), () -> guarded.existsById(keys.id()), () -> unguarded.existsById(keys.id()));
        compare(keys.sku(), () -> guarded.existsBySku(keys.sku()), () -> unguarded.existsBySku(keys.sku()));
    }

    /** A key never comes back, so one that exists before and after the guarded call existed during it. */
    private void compare(String key, BooleanSupplier withGuard, BooleanSupplier without) {
        boolean existed = without.getAsBoolean();
        if (withGuard.getAsBoolean()) {
            found.increment();
        } else if (existed && without.getAsBoolean()) {
            wronglyRejected.add(key);
        }
    }
}
