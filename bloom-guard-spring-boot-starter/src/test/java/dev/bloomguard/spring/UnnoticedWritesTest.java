package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.internal.Write;
import dev.bloomguard.spring.internal.annotated.GuardedMethods;
import dev.bloomguard.spring.internal.mapping.Frameworks;
import dev.bloomguard.spring.internal.mapping.MappedKeys;
import dev.bloomguard.spring.internal.registry.GuardFactory;
import dev.bloomguard.spring.internal.registry.GuardRegistry;
import dev.bloomguard.spring.internal.registry.KeyLearning;
import dev.bloomguard.spring.internal.registry.RegisteredGuard;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** Writes whose keys are hard to get, or whose commit is not where it seems to be. */
class UnnoticedWritesTest {

    private static final DataSource database = new DriverManagerDataSource("jdbc:h2:mem:");
    private static final List<String> events = new CopyOnWriteArrayList<>();
    private static final AtomicInteger open = new AtomicInteger();
    private static final PlatformTransactionManager transactions = committing(database, "commit");
    private static final PlatformTransactionManager others =
            committing(new DriverManagerDataSource("jdbc:h2:mem:"), "other commit");

    private static ConfigurableApplicationContext app;
    private static Writer writer;

    private static PlatformTransactionManager committing(DataSource source, String event) {
        return new DataSourceTransactionManager(source) {
            @Override
            protected void doCommit(DefaultTransactionStatus status) {

                events.add(event);
                super.doCommit(status);
            }
        };
    }

    /** Notes what a guard is told, since a real one would stay in doubt after the first unknown key. */
    private static final class NotedWrite implements Write {

        private boolean unshared;
        private boolean closed;

        NotedWrite() {
            open.incrementAndGet();
        }

        @Override
        public void add(Object key) {
            if (key != null) {
                unshared = true;
                events.add("add " + key);
            }
        }

        @Override
        public void addUnknown() {
            add("unknown");
        }

        @Override
        public void sendEarly() {}

        @Override
        public Runnable share() {
            if (unshared) {
                unshared = false;
                events.add("share");
            }
            return () -> {};
        }

        @Override
        public synchronized void close() {
            assertThat(closed).isFalse();
            closed = true;
            open.decrementAndGet();
        }
    }

    static class Noting implements GuardFactory, KeyWrites {

        @Bean
        @Primary
        GuardRegistry noted(GuardedMethods methods, KeyLearning learning) {
            return new GuardRegistry(this, methods, new Frameworks(List.of()), learning);
        }

        @Override
        public Set<String> names() {
            return Set.of("users", "stored");
        }

        @Override
        public RegisteredGuard create(String name, MappedKeys inferred) {
            BloomGuard real =
                    BloomGuard.builder(name).keys(sink -> {}).audit(0, 1).build();
            Object noting = Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {BloomGuard.class, GuardParts.class},
                    (proxy, method, arguments) ->
                            method.getName().equals("writes") ? this : method.invoke(real, arguments));
            return RecordedSharing.registered((BloomGuard) noting, name.equals("users") ? database : null);
        }

        @Override
        public Write begin() {
            return new NotedWrite();
        }

        @Override
        public boolean mayInterpret(Object key) {
            return !(key instanceof List);
        }

        @Override
        public boolean holds(Object key) {
            return false;
        }

        @Override
        public boolean mayWait() {
            return true;
        }
    }

    public static class Row {
        public Long id;

        Row(Long id) {
            this.id = id;
        }
    }

    static class Writer {

        @BloomAdd(value = "users", key = "#id")
        public void insert(long id, Runnable body) {
            body.run();
        }

        @BloomAdd(value = "stored", key = "#id")
        public void store(long id) {
            events.add("store");
        }

        @BloomAdd(value = "users", key = "#result.id")
        @Transactional
        public Row failInTransaction(Exception failure) throws Exception {
            throw failure;
        }

        @BloomAdd(value = "users", key = "#row.id")
        public void fail(Row row) {
            throw new IllegalStateException();
        }

        @BloomAdd(value = "users", key = "#result.id")
        public CompletableFuture<Row> later(CompletableFuture<Row> row) {
            return row;
        }

        @BloomAdd(value = "users", key = "#result.id")
        public Mono<Row> mono(Mono<Row> row) {
            return row;
        }

        @BloomAdd(value = "users", key = "#id")
        public Single<Long> single(long id, Callable<Long> body) {
            return Single.fromCallable(body);
        }

        @BloomAdd(value = "users", key = "#body.get('id')")
        public void json(JsonNode body) {}

        @BloomAdd(value = "users", key = "#body.get('rows').![get('id').asLong()]")
        public void jsonRows(JsonNode body) {}

        @BloomAdd(value = "users", key = "#rows.![id]")
        public void importRows(Iterable<Row> rows) {
            for (Row row : rows) {
                row.id = row.id == null ? 99 : row.id;
                events.add("insert " + row.id);
            }
        }

        @BloomAdd(value = "users", key = "#rows.get().![id]")
        public void importSupplied(Supplier<Iterable<Row>> rows) {
            importRows(rows.get());
        }

        @BloomAdd(value = "users", key = "#result.![id]")
        public Iterable<Row> cursor(Iterable<Row> rows) {
            return rows;
        }

        @BloomGuarded("users")
        public boolean exists(long id) {
            return true;
        }
    }

    @BeforeAll
    static void start() {
        app = TestApp.of(Noting.class, Writer.class)
                .with(TransactionAutoConfiguration.class)
                .set("bloom-guard.sharing=none")
                .bean("transactions", PlatformTransactionManager.class, () -> transactions)
                .start();
        writer = app.getBean(Writer.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @AfterEach
    void everyWriteIsClosed() {

        await().pollDelay(Duration.ZERO).until(() -> open.get() == 0);
        events.clear();
    }

    private static void in(PlatformTransactionManager manager, Runnable body) {
        new TransactionTemplate(manager).executeWithoutResult(status -> body.run());
    }

    private static Iterable<Row> readableOnce(Long... ids) {
        Iterator<Row> rows = Arrays.stream(ids).map(Row::new).iterator();
        return () -> rows;
    }

    @Test
    void checkedExceptionCommitsARowWhoseKeyIsUnknown() {
        assertThatThrownBy(() -> writer.failInTransaction(new IOException())).isInstanceOf(IOException.class);

        assertThat(events).containsExactly("add unknown", "share", "commit");
    }

    @Test
    void failureThatRollsBackRaisesNoDoubt() {
        assertThatThrownBy(() -> writer.failInTransaction(new IllegalStateException()))
                .isInstanceOf(IllegalStateException.class);

        assertThat(events).isEmpty();
    }

    @Test
    void transactionThatGoesOnAfterAFailureMayLookUpThatRow() {
        in(transactions, () -> {
            assertThat(writer.exists(7)).isFalse();
            assertThatThrownBy(() -> writer.fail(new Row(null))).isInstanceOf(IllegalStateException.class);
            assertThat(writer.exists(7)).isTrue();
        });

        assertThat(events).containsExactly("add unknown", "share", "commit");
    }

    @Test
    void failureLosesOnlyAKeyThatWasNotKnown() {
        assertThatThrownBy(() -> writer.fail(new Row(7L))).isInstanceOf(IllegalStateException.class);
        assertThat(events).containsExactly("add 7", "share");
        events.clear();

        assertThatThrownBy(() -> writer.fail(new Row(null))).isInstanceOf(IllegalStateException.class);
        assertThat(writer.later(CompletableFuture.failedFuture(new IOException())))
                .isCompletedExceptionally();
        assertThatThrownBy(writer.mono(Mono.error(new IOException()))::block).hasCauseInstanceOf(IOException.class);
        assertThat(events).filteredOn("add unknown"::equals).hasSize(3);
    }

    @Test
    void jsonNodeIsNotTakenForAnEmptyCollection() throws Exception {
        JsonNode body = new ObjectMapper().readTree("{\"id\": 7, \"rows\": [{\"id\": 8}]}");
        writer.jsonRows(body);
        writer.json(body);

        assertThat(events).startsWith("add 8", "share", "add unknown", "share");
    }

    @Test
    void keysOfACursorAreAddedAsTheMethodTakesItsRows() {
        writer.importRows(readableOnce(1L, null, 2L));

        assertThat(events)
                .containsExactly(
                        "add 1", "share", "insert 1", "insert 99", "add 2", "share", "insert 2", "add 99", "share");
    }

    @Test
    void cursorThatTheGuardCannotFollowIsLeftUnread() {
        Iterable<Row> rows = readableOnce(1L);
        writer.importSupplied(() -> rows);

        assertThat(events).startsWith("add unknown", "share", "insert 1");
        assertThat(writer.cursor(readableOnce(2L)).iterator().next().id).isEqualTo(2);
    }

    @Test
    void unknownStoreDoesNotWaitForAnotherStoresCommit() {
        in(transactions, () -> {
            writer.store(7);
            assertThat(open).hasValue(1);
        });

        assertThat(events).containsExactly("add 7", "share", "store", "commit");
    }

    @Test
    void writeStaysOpenUntilTheOuterTransactionOfItsDatabaseEnds() {
        in(transactions, () -> {
            in(others, () -> writer.insert(7, () -> {}));
            assertThat(open).hasValue(1);
        });

        assertThat(events).containsExactly("add 7", "share", "other commit", "commit");
    }

    @Test
    void writeStaysOpenThroughAnInnerTransaction() {
        writer.insert(7, () -> in(transactions, () -> assertThat(open).hasValue(1)));

        assertThat(events).containsExactly("add 7", "share", "commit");
    }

    @Test
    void futureStaysOpenUntilItsCallersTransactionEnds() {
        in(transactions, () -> {
            CompletableFuture<Row> row = new CompletableFuture<>();
            CompletableFuture<Row> written = writer.later(row);
            CompletableFuture.runAsync(() -> row.complete(new Row(7L))).join();
            written.join();
            assertThat(open).hasValue(1);
        });
    }

    @Test
    void reactiveWriteStaysOpenUntilItsTransactionEnds() {
        TransactionalOperator operator =
                TransactionalOperator.create(new ReactiveCommits(() -> events.add("commit with " + open + " open")));

        operator.transactional(writer.mono(Mono.just(new Row(7L))).then(writer.mono(Mono.just(new Row(8L)))))
                .block();

        assertThat(events).containsExactly("add 7", "share", "add 8", "share", "commit with 2 open");
    }

    @Test
    void streamOfAnotherLibraryIsAWriteWhenItIsSubscribed() {
        Single<Long> write = writer.single(7, () -> (long) open.get());

        assertThat(open).hasValue(0);
        assertThat(write.blockingGet()).isEqualTo(1);
    }

    @Test
    void transactionThatWasNotSeenToBeginSharesAtOnce() {
        in(committing(database, "commit"), () -> writer.insert(7, () -> events.add("insert")));

        assertThat(events).containsExactly("add 7", "share", "insert", "commit");
    }
}
