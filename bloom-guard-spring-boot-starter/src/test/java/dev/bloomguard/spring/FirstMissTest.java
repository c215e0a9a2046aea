package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.GuardStatus;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.OpenCause;
import java.time.Duration;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.core.JdbcTemplate;

/** A method's absent keys run it until it has missed as a rejection would. The table holds the ids 1 to 3. */
@ExtendWith(OutputCaptureExtension.class)
class FirstMissTest {

    private static final List<Long> reached = new CopyOnWriteArrayList<>();
    private static volatile Supplier<String> miss;
    private static volatile String user;

    private final AtomicLong absent = new AtomicLong(770_000);
    private ConfigurableApplicationContext app;
    private Users users;

    static class Users {
        @Autowired
        JdbcTemplate jdbc;

        private Optional<String> read(long id) {
            reached.add(id);
            return jdbc.queryForList("select name from users where id = ?", String.class, id).stream()
                    .findFirst();
        }

        @BloomGuarded("users")
        public String name(long id) {
            return read(id).orElseGet(miss);
        }

        @BloomGuarded("users")
        public Optional<String> optional(long id) {
            return read(id);
        }

        @BloomGuarded("users")
        public List<String> names(List<Long> ids) {
            return ids.stream().flatMap(id -> read(id).stream()).toList();
        }

        @BloomGuarded(value = "users", positional = true)
        public List<String> places(List<Long> ids) {
            return ids.stream().map(id -> read(id).orElseGet(miss)).toList();
        }

        @BloomGuarded(value = "users", orThrow = IllegalArgumentException.class)
        public String worded(long id) {
            return read(id).orElseThrow(() -> new IllegalArgumentException("Error 7701: no user " + id + "."));
        }

        @BloomGuarded(value = "users", orThrow = IllegalArgumentException.class)
        public String personal(long id) {
            return read(id).orElseThrow(() -> new IllegalArgumentException("No user " + id + " for " + user));
        }

        @BloomGuarded(value = "users", orThrow = IllegalArgumentException.class)
        public String wordedElsewhere(long id) {
            return read(id).orElseThrow(() -> notFound(id));
        }

        @BloomGuarded(value = "users", orThrow = Overtaken.class)
        public String raced(long id) {
            return read(id).orElseThrow(() -> new Overtaken("No user " + id));
        }

        @BloomGuarded("users")
        public CompletableFuture<Stream<String>> streamLater(long id) {
            return CompletableFuture.completedFuture(read(id).stream());
        }
    }

    static IllegalArgumentException notFound(long id) {
        return new IllegalArgumentException("Nobody has the id " + id);
    }

    /** Lets another call go as far as it can while the guard makes its first imitation. */
    @SuppressWarnings("serial")
    static final class Overtaken extends RuntimeException {
        static final AtomicReference<Thread> OTHER_CALL = new AtomicReference<>();

        Overtaken(String message) {
            super(message);
            Thread other = message.equals("Not found") ? OTHER_CALL.getAndSet(null) : null;
            if (other != null) {
                other.start();
                await().until(() -> !other.isAlive() || other.getState() == Thread.State.BLOCKED);
            }
        }
    }

    static class Wrappers {
        @BloomGuarded("users")
        public Callable<String> wrapped(long id) {
            return () -> null;
        }
    }

    /** Only the first miss is audited, so that calls can be counted. */
    private void start(String sharing) {
        reached.clear();
        miss = () -> null;
        app = TestApp.of(Users.class)
                .database()
                .set("bloom-guard.sharing=" + sharing, "bloom-guard.defaults.audit.one-in=2000000000")
                .start();
        users = app.getBean(Users.class);
    }

    @AfterEach
    void stop() {
        app.close();
    }

    @Test
    void wrapperWithoutOrElsePassesAndTheStatusSaysSo() throws Exception {
        app = TestApp.of(Wrappers.class)
                .database()
                .set("bloom-guard.sharing=database")
                .start();

        for (int i = 0; i < 20; i++) {
            assertThat(app.getBean(Wrappers.class)
                            .wrapped(absent.incrementAndGet())
                            .call())
                    .isNull();
        }

        assertThat(TestApp.guard(app, "users").status().reason())
                .contains("Wrappers.wrapped", "which Callable stands", "orElse");
    }

    private GuardStatus status() {
        return TestApp.guard(app, "users").status();
    }

    private void awaitRejection(LongConsumer lookup) {
        await().pollInSameThread().pollInterval(Duration.ofMillis(5)).until(() -> {
            long id = absent.incrementAndGet();
            lookup.accept(id);
            return !reached.contains(id);
        });
    }

    private void flood(int keys, LongConsumer lookup) {
        IntStream.range(0, keys).forEach(i -> lookup.accept(absent.incrementAndGet()));
    }

    @Test
    void onlyTheFirstMissIsRealAndItDoesNotCountAsRejected() {
        start("none");

        flood(50, id -> assertThat(users.optional(id)).isEmpty());

        assertThat(reached).hasSize(1);
        assertThat(status().rejected()).isEqualTo(49);
    }

    @ParameterizedTest
    @ValueSource(strings = {"database", "none"})
    void methodThatMissesDifferentlyPassesAloneAndSaysWhyOnce(String sharing, CapturedOutput log) {
        start(sharing);
        miss = () -> {
            throw new NoSuchElementException("No user " + absent);
        };
        LongConsumer throwing =
                id -> assertThatThrownBy(() -> users.name(id)).isInstanceOf(NoSuchElementException.class);

        flood(1, throwing);
        await().until(() -> log.getAll().contains("orThrow"));
        long passed = ((GuardParts) TestApp.guard(app, "users")).diagnosis().open(OpenCause.METHOD);
        flood(200, throwing);

        assertThat(((GuardParts) TestApp.guard(app, "users")).diagnosis().open(OpenCause.METHOD))
                .isEqualTo(passed + 200);
        assertThat(status().rejected() + status().confirmed()).isZero();
        assertThat(status().rejecting()).isFalse();
        assertThat(status().reason()).contains("Users.name(long)", "set orThrow = NoSuchElementException.class");
        assertThat(log.getAll())
                .containsOnlyOnce("@BloomGuarded on Users.name(long) does not miss")
                .doesNotContain("No user 77");
        awaitRejection(users::optional);
    }

    @ParameterizedTest
    @ValueSource(strings = {"database", "none"})
    void laterMatchEndsThePassing(String sharing, CapturedOutput log) {
        start(sharing);
        miss = () -> "nobody";
        flood(50, id -> assertThat(users.name(id)).isEqualTo("nobody"));
        await().until(() -> log.getAll().contains("describe it with orElse"));
        assertThat(status().wrongRejections()).isZero();

        miss = () -> null;

        awaitRejection(users::name);
    }

    @Test
    void outageIsNeitherAMissNorADifference(CapturedOutput log) {
        start("none");
        miss = () -> {
            throw new CannotGetJdbcConnectionException("down");
        };
        flood(50, id -> assertThatThrownBy(() -> users.name(id)).hasMessage("down"));

        miss = () -> null;

        awaitRejection(users::name);
        assertThat(log.getAll()).doesNotContain("orThrow");
    }

    @Test
    void rowThatWasWrittenAroundTheGuardIsNotBlamedOnTheMethod(CapturedOutput log) {
        start("none");
        app.getBean(JdbcTemplate.class).update("insert into users values (7, 'console')");

        assertThat(users.name(7)).isEqualTo("console");

        await().until(() -> status().careful());
        assertThat(log.getAll()).doesNotContain("orElse");
    }

    @Test
    void concurrentFirstCallsAreAllReal() throws Exception {
        start("database");
        CountDownLatch allInside = new CountDownLatch(40);
        miss = () -> {
            allInside.countDown();
            await().pollInSameThread().pollInterval(Duration.ofMillis(5)).until(() -> allInside.getCount() == 0);
            return "nobody";
        };
        ExecutorService callers = Executors.newCachedThreadPool();
        try {
            List<Future<String>> answers = IntStream.range(0, 40)
                    .mapToObj(i -> callers.submit(() -> users.name(absent.incrementAndGet())))
                    .toList();
            for (Future<String> answer : answers) {
                assertThat(answer.get()).isEqualTo("nobody");
            }
        } finally {
            callers.shutdownNow();
        }
    }

    @Test
    void batchIsLearnedFromCallsThatAlsoHavePresentKeys() {
        start("none");

        flood(20, id -> assertThat(users.names(List.of(1L, id))).containsExactly("ada"));
        flood(20, id -> assertThat(users.places(List.of(id, 1L))).containsExactly(null, "ada"));

        assertThat(reached).filteredOn(id -> id != 1).hasSize(2);
    }

    @Test
    void batchWithItsOwnPlaceholdersKeepsThem() {
        start("none");
        miss = () -> "nobody";

        flood(50, id -> assertThat(users.places(List.of(id, 1L))).containsExactly("nobody", "ada"));

        assertThat(status().wrongRejections()).isZero();
    }

    @Test
    void rejectionTakesOverTheMethodsMessage() {
        start("none");
        assertThatThrownBy(() -> users.worded(7)).hasMessage("Error 7701: no user 7.");

        assertThatThrownBy(() -> users.worded(88)).hasMessage("Error 7701: no user 88.");

        assertThat(reached).containsExactly(7L);
    }

    @Test
    void firstMissesThatComeAtOnceAgree(CapturedOutput log) throws InterruptedException {
        start("none");
        Thread other =
                new Thread(() -> assertThatThrownBy(() -> users.raced(88)).hasMessage("No user 88"));
        Overtaken.OTHER_CALL.set(other);

        assertThatThrownBy(() -> users.raced(77)).hasMessage("No user 77");
        other.join();
        assertThatThrownBy(() -> users.raced(99)).hasMessage("No user 99");

        assertThat(reached).containsExactlyInAnyOrder(77L, 88L);
        assertThat(log.getAll()).doesNotContain("Users.raced(long) does not miss");
    }

    @Test
    void messageFromAnotherClassIsKeptAndAsksForOrThrowWith(CapturedOutput log) {
        start("none");

        flood(20, id -> assertThatThrownBy(() -> users.wordedElsewhere(id)).hasMessage("Nobody has the id " + id));

        await().until(() -> log.getAll().contains("orThrowWith"));
        awaitRejection(users::optional);
    }

    @Test
    void messageThatNamesOneCallerIsNotRepeatedToAnother(CapturedOutput log) {
        start("none");

        for (String caller : List.of("alice", "alice", "bob")) {
            user = caller;
            flood(20, id -> assertThatThrownBy(() -> users.personal(id)).hasMessageEndingWith(caller));
        }

        await().until(() -> log.getAll().contains("orThrowWith"));
    }

    @Test
    void streamInsideAFutureIsLeftForTheCaller() {
        start("none");

        assertThat(users.streamLater(1).join()).containsExactly("ada");
        assertThat(users.streamLater(9).join()).isEmpty();
    }
}
