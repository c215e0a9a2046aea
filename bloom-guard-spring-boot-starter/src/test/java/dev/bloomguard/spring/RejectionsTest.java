package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bloomguard.GuardStatus;
import dev.bloomguard.KeySource;
import dev.bloomguard.spring.nonnull.UserRepository;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Size;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.dao.PersistenceExceptionTranslationAutoConfiguration;
import org.springframework.boot.autoconfigure.data.jdbc.JdbcRepositoriesAutoConfiguration;
import org.springframework.boot.autoconfigure.validation.ValidationAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.dao.support.PersistenceExceptionTranslator;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.validation.annotation.Validated;
import reactor.core.publisher.Mono;

/** A caller cannot tell a rejection from a miss. The table holds the ids 1 to 3. */
class RejectionsTest {

    private static final List<Object> reached = new CopyOnWriteArrayList<>();
    private static ConfigurableApplicationContext app;
    private static Titles titles;
    private static UserRepository users;

    @EnableJdbcRepositories(basePackageClasses = UserRepository.class)
    static class Repositories {}

    static class NotFound extends RuntimeException {
        NotFound(String what, long id) {
            super(what + " " + id + " not found");
        }
    }

    @Validated
    @org.springframework.stereotype.Repository
    static class Titles {

        private static String title(long id) {
            reached.add(id);
            return id >= 1 && id <= 3 ? "t" + id : null;
        }

        @BloomGuarded("users")
        public Optional<String> positive(@Min(1) long id) {
            return Optional.ofNullable(title(id));
        }

        @BloomGuarded("users")
        public @NotNull String required(long id) {
            return title(id);
        }

        @BloomGuarded("users")
        public List<String> few(@Size(min = 2, max = 3) List<Long> ids) {
            return ids.stream().map(Titles::title).filter(Objects::nonNull).toList();
        }

        @BloomGuarded("users")
        @Transactional(propagation = Propagation.MANDATORY)
        public String locked(long id) {
            return title(id);
        }

        @BloomGuarded(value = "users", orThrow = ArithmeticException.class)
        public String translated(long id) {
            return Optional.ofNullable(title(id)).orElseThrow(ArithmeticException::new);
        }

        @BloomGuarded(value = "users", positional = true)
        public List<String> list(List<Long> ids) {
            return ids.stream().map(Titles::title).toList();
        }

        @BloomGuarded(value = "users", positional = true)
        public List<Optional<String>> optionals(Set<Long> ids) {
            return ids.stream().map(id -> Optional.ofNullable(title(id))).toList();
        }

        @BloomGuarded(value = "users", positional = true)
        public int[] lengths(long... ids) {
            return Arrays.stream(ids).mapToInt(id -> title(id) == null ? 0 : 2).toArray();
        }

        @BloomGuarded(value = "users", positional = true)
        public Mono<Map<Long, Boolean>> existence(List<Long> ids) {
            Map<Long, Boolean> all = new LinkedHashMap<>();
            ids.forEach(id -> all.put(id, title(id) != null));
            return Mono.just(all);
        }

        @BloomGuarded(value = "users", orThrow = NoSuchElementException.class)
        public List<String> every(List<Long> ids) {
            return ids.stream()
                    .map(id -> Optional.ofNullable(title(id)).orElseThrow())
                    .toList();
        }

        @BloomGuarded(
                value = "users",
                orThrow = NotFound.class,
                orThrowWith = {"'Title'", "#id"})
        public String named(long id) {
            return title(id);
        }

        @BloomGuarded(value = "users", orThrow = NotFound.class, orThrowWith = "@errors.apply(#id)")
        public CompletableFuture<String> fromABean(long id) {
            return CompletableFuture.completedFuture(title(id));
        }

        @BloomGuarded(
                value = "users",
                orThrow = NotFound.class,
                orThrowWith = {"'Title'", "1 / 0"})
        public String broken(long id) {
            throw new NotFound("Own", id);
        }

        @BloomGuarded("users")
        public Iterator<String> iterator(long id) {
            return Stream.ofNullable(title(id)).iterator();
        }

        @BloomGuarded("users")
        public Callable<String> callable(long id) {
            return () -> title(id);
        }

        @BloomGuarded("users")
        public List<Long> read(Iterable<Long> ids) {
            List<Long> read = new ArrayList<>();
            try {
                ids.forEach(read::add);
            } catch (IllegalStateException cursorFailed) {
                read.add(0L);
            }
            return read;
        }

        @BloomGuarded(value = "users", key = "#ids.![#this]")
        public List<Long> project(Iterable<Long> ids) {
            return read(ids);
        }

        @BloomGuarded(value = "users", key = "#ids.toList()")
        public List<Long> stream(Stream<Long> ids) {
            return ids.toList();
        }

        @BloomGuarded(value = "users", key = "#id")
        public List<String> echo(long id, List<String> result) {
            return result;
        }
    }

    static class Service {

        private final Stored stored;

        Service(Stored stored) {
            this.stored = stored;
        }

        @BloomGuarded("audited")
        public String find(long id) {
            return stored.find(id);
        }
    }

    static class Stored {

        @BloomGuarded("inner")
        public String find(long id) {
            return "written around the guard";
        }
    }

    public static class Errors {
        public RuntimeException apply(long id) {
            return new NotFound("Book", id);
        }
    }

    @BeforeAll
    static void start() {
        app = TestApp.of(Titles.class, Repositories.class, Service.class, Stored.class)
                .database()
                .with(
                        ValidationAutoConfiguration.class,
                        JdbcRepositoriesAutoConfiguration.class,
                        PersistenceExceptionTranslationAutoConfiguration.class)
                .bean("errors", Errors.class, Errors::new)
                .bean(
                        "translator",
                        PersistenceExceptionTranslator.class,
                        () -> failure ->
                                failure instanceof ArithmeticException ? new EmptyResultDataAccessException(1) : null)
                .bean("rows", KeySource.class, TestApp.Rows::new)
                .set(
                        "bloom-guard.sharing=none",
                        "bloom-guard.guards.inner.key-source=rows",
                        "bloom-guard.guards.audited.key-source=rows",
                        "bloom-guard.guards.audited.mode=shadow")
                .start();
        titles = app.getBean(Titles.class);
        users = app.getBean(UserRepository.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void reset() {
        reached.clear();
    }

    private static GuardStatus status(String guard) {
        return app.getBean(BloomGuards.class).get(guard).status();
    }

    @Test
    void argumentsAndResultsAreValidated() {
        assertThatThrownBy(() -> titles.positive(-1)).isInstanceOf(ConstraintViolationException.class);
        assertThatThrownBy(() -> titles.required(9)).isInstanceOf(ConstraintViolationException.class);
        assertThat(titles.positive(9)).isEmpty();
        assertThat(reached).isEmpty();
    }

    @Test
    void constraintSeesAllTheCallersKeys() {
        assertThatThrownBy(() -> titles.few(List.of(6L, 7L, 8L, 9L))).isInstanceOf(ConstraintViolationException.class);
        assertThatThrownBy(() -> titles.few(List.of(1L, 7L, 8L, 9L))).isInstanceOf(ConstraintViolationException.class);
        assertThat(titles.few(List.of(1L, 9L))).containsExactly("t1");
        assertThat(reached).containsExactly(1L);
    }

    @Test
    void transactionIsDemandedAndExceptionsAreTranslated() {
        assertThatThrownBy(() -> titles.locked(9)).isInstanceOf(IllegalTransactionStateException.class);
        assertThatThrownBy(() -> titles.translated(9)).isInstanceOf(EmptyResultDataAccessException.class);
        assertThat(reached).isEmpty();
    }

    @Test
    void repositoryChecksForNullAsItDoesForAMiss() {
        long before = status("users").rejected();

        assertThatThrownBy(() -> users.getById(9)).isInstanceOf(EmptyResultDataAccessException.class);
        assertThatThrownBy(() -> users.findByIdAndName(9, null)).isInstanceOf(IllegalArgumentException.class);
        assertThat(users.readById(9)).isNull();
        assertThat(users.photo(9)).isNull();

        assertThat(status("users").rejected()).isEqualTo(before + 4);
        assertThat(users.getById(1).name()).isEqualTo("ada");
    }

    @Test
    void primitiveRedeclarationGuardsTheInheritedMethod() {
        CrudRepository<UserRepository.User, Long> inherited = users;
        long before = status("users").rejected();

        assertThat(inherited.findById(9L)).isEmpty();
        assertThat(inherited.findById(1L)).isPresent();
        assertThat(status("users").rejected()).isEqualTo(before + 1);
    }

    @Test
    void positionalResultsKeepAPlaceForEachRejectedKey() {
        assertThat(titles.list(List.of(1L, -9L, 3L))).containsExactly("t1", null, "t3");
        assertThat(titles.list(List.of(8L, 9L))).containsExactly(null, null);
        assertThat(titles.optionals(new LinkedHashSet<>(List.of(9L, 2L))))
                .containsExactly(Optional.empty(), Optional.of("t2"));
        assertThat(titles.lengths(9, 1)).containsExactly(0, 2);
        assertThat(titles.existence(List.of(9L, 1L)).block())
                .containsExactly(Map.entry(9L, false), Map.entry(1L, true));
        assertThat(reached).containsExactly(1L, 3L, 2L, 1L, 1L);
    }

    @Test
    void methodThatThrowsForAnyMissingKeyGetsThemAll() {
        assertThatThrownBy(() -> titles.every(List.of(1L, 9L))).isInstanceOf(NoSuchElementException.class);
    }

    @Test
    void exceptionIsBuiltFromTheArguments() {
        assertThatThrownBy(() -> titles.named(9)).isInstanceOf(NotFound.class).hasMessage("Title 9 not found");
        assertThatThrownBy(titles.fromABean(9)::join).hasRootCauseMessage("Book 9 not found");
        assertThat(reached).isEmpty();
    }

    @Test
    void methodRunsIfTheExceptionCannotBeBuilt() {
        assertThatThrownBy(() -> titles.broken(9)).hasMessage("Own 9 not found");
    }

    @Test
    void wrapperIsNeverNull() throws Exception {
        assertThat(titles.iterator(9)).isExhausted();
        assertThat(reached).isEmpty();
        assertThat(titles.callable(9).call()).isNull();
    }

    @Test
    void keysThatCanBeReadOnceReachTheMethod() {
        Iterator<Long> once = List.of(1L, 9L).iterator();

        assertThat(titles.project(() -> once)).containsExactly(1L, 9L);
        assertThat(titles.stream(Stream.of(1L, 9L))).containsExactly(1L, 9L);
    }

    @Test
    void failureOfACursorIsLeftToTheMethod() {
        Iterator<Long> failing = Stream.of(1L, 9L, 2L)
                .peek(id -> {
                    if (id == 2) {
                        throw new IllegalStateException();
                    }
                })
                .iterator();

        assertThat(titles.read(() -> failing)).containsExactly(1L, 9L, 0L);
    }

    @Test
    void resultThatCannotBeReadYetIsHandedOn() {
        List<String> lazy = new ArrayList<>() {
            @Override
            public boolean isEmpty() {
                throw new IllegalStateException("no session");
            }
        };

        assertThat(titles.echo(1, lazy) == lazy).isTrue();
    }

    @Test
    void auditGetsPastAnInnerGuard() {
        Service service = app.getBean(Service.class);

        assertThat(service.find(7)).isNotNull();
    }
}
