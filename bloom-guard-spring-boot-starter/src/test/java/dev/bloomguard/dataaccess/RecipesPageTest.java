package dev.bloomguard.dataaccess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.bloomguard.dataaccess.JpaApp.Server;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.testservers.RedisServer;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.redisson.Redisson;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.data.jpa.repository.JpaRepository;

/** The recipes of docs/recipes.md, with default settings, on PostgreSQL and Redis. */
class RecipesPageTest {

    private static final int FLOOD = 400;

    @Entity(name = "Account")
    static class Account {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        String name;

        Account() {}

        Account(String name) {
            this.name = name;
        }
    }

    interface Accounts extends JpaRepository<Account, Long> {
        @BloomGuarded
        boolean existsByNameIgnoreCase(String name);
    }

    record SignUp(Accounts accounts) {

        public boolean isFree(String name) {
            return !accounts.existsByNameIgnoreCase(name);
        }

        public boolean register(String name) {
            try {
                accounts.saveAndFlush(new Account(name));
                return true;
            } catch (DataIntegrityViolationException taken) {
                return false;
            }
        }
    }

    @Entity(name = "Link")
    static class Link {
        @Id
        String code;

        String target;
    }

    interface Links extends JpaRepository<Link, String> {}

    static class Redirects {
        private final Links links;
        private final RedissonClient redisson;

        Redirects(Links links, RedissonClient redisson) {
            this.links = links;
            this.redisson = redisson;
        }

        @BloomGuarded(entity = Link.class, attribute = "code")
        public Optional<String> targetOf(String code) {
            RBucket<String> cache = redisson.getBucket("link:" + code);
            String cached = cache.get();
            if (cached != null) {
                return Optional.of(cached);
            }
            RLock lock = redisson.getLock("link-lock:" + code);
            lock.lock();
            try {
                // Another caller may have filled the cache while this one waited.
                cached = cache.get();
                if (cached != null) {
                    return Optional.of(cached);
                }
                Optional<String> target = links.findById(code).map(link -> link.target);
                target.ifPresent(found -> cache.set(found, Duration.ofMinutes(30)));
                return target;
            } finally {
                lock.unlock();
            }
        }
    }

    static class Client {
        @Bean
        RedissonClient redisson() {
            Config config = new Config();
            config.useSingleServer().setAddress(redis.address()).setConnectionMinimumIdleSize(1);
            return Redisson.create(config);
        }
    }

    private static RedisServer redis;
    private static JpaApp app;
    private static SignUp signUp;
    private static Redirects redirects;

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        app = JpaApp.start(
                Server.POSTGRESQL.newDatabase(),
                List.of(Account.class, Accounts.class, Link.class, Links.class, Redirects.class, Client.class),
                // These undo the fixture's own settings.
                "bloom-guard.sharing=auto",
                "bloom-guard.defaults.error-rate=0.001",
                "bloom-guard.defaults.audit.one-in=100");
        app.sql().execute("create unique index on account (upper(name))");
        app.sql().update("insert into account (name) values ('admin')");
        app.sql().update("insert into link (code, target) values ('home', '/'), ('hot', '/sale')");
        app.guard("account-name").rebuild().join();
        app.guard("link-code").rebuild().join();
        signUp = new SignUp(app.bean(Accounts.class));
        redirects = app.bean(Redirects.class);
    }

    @AfterAll
    static void stop() {
        app.close();
        redis.close();
    }

    @Test
    void freeNamesAreAnsweredWithoutTheRepositorysQuery() {
        assertFloodIsKeptFrom(RecipesPageTest::queries, signUp::isFree);

        assertThat(signUp.isFree("ADMIN")).isFalse();
    }

    @Test
    void aNameIsTakenAndFreeAgainAtOnceWhoeverWritesIt() {
        assertThat(signUp.isFree("ada")).isTrue();

        app.sql().update("insert into account (name) values ('Ada')");
        assertThat(signUp.isFree("ada")).isFalse();

        app.sql().update("delete from account where name = 'Ada'");
        assertThat(signUp.isFree("ada")).isTrue();
    }

    @Test
    void ofTwoCallersWhoSawANameFreeTheIndexAdmitsOne() {
        assertThat(List.of("grace", "Grace")).allMatch(signUp::isFree);

        assertThat(signUp.register("grace")).isTrue();
        assertThat(signUp.register("Grace")).isFalse();
        assertThat(signUp.isFree("Grace")).isFalse();
    }

    @Test
    void aReadWriteTransactionSeesTheNameThatItHasTaken() {
        app.transaction().executeWithoutResult(status -> {
            assertThat(signUp.register("linus")).isTrue();
            assertThat(signUp.isFree("linus")).isFalse();
            assertThat(signUp.isFree("linus2")).isTrue();
        });
    }

    @Test
    void aFloodReachesNeitherTheCacheNorTheLock() {
        assertFloodIsKeptFrom(
                () -> redisCalls("get"), code -> redirects.targetOf(code).isEmpty());
        // Redisson takes a lock with HINCRBY.
        assertFloodIsKeptFrom(
                () -> redisCalls("hincrby"), code -> redirects.targetOf(code).isEmpty());

        long locks = redisCalls("hincrby");
        assertThat(redirects.targetOf("home")).hasValue("/");
        assertThat(redisCalls("hincrby")).isGreaterThan(locks);
        assertThat(redis.cli("keys", "link:absent*")).isBlank();
    }

    @Test
    void callersOfAKeyThatExistsStillQueueAtTheLockAndLoadItOnce() {
        RLock lock = app.bean(RedissonClient.class).getLock("link-lock:hot");
        long reads = redisCalls("get");
        long queries = queries();

        List<CompletableFuture<Optional<String>>> callers;

        lock.lock();
        try {
            callers = Stream.generate(() -> CompletableFuture.supplyAsync(
                            () -> redirects.targetOf("hot"), call -> new Thread(call).start()))
                    .limit(4)
                    .toList();
            await().until(() -> redisCalls("get") >= reads + callers.size());
        } finally {
            lock.unlock();
        }

        assertThat(callers).allSatisfy(caller -> assertThat(caller.join()).hasValue("/sale"));
        assertThat(queries() - queries).isOne();
    }

    @Test
    void aLinkThatWasJustAbsentIsFoundAsSoonAsItIsWritten() {
        assertThat(redirects.targetOf("new")).isEmpty();

        app.sql().update("insert into link (code, target) values ('new', '/new')");

        assertThat(redirects.targetOf("new")).hasValue("/new");
        assertThat(app.withoutSql(() -> redirects.targetOf("new"))).hasValue("/new");
    }

    @Test
    void everySnippetOfThePageIsCodeOfThisTest() throws IOException {
        String test =
                Files.readString(Path.of("src/test/java", getClass().getName().replace('.', '/') + ".java"));

        assertThat(Pattern.compile("```(?:java|sql)\n(.*?);?\n```", Pattern.DOTALL)
                        .matcher(Files.readString(Path.of("../docs/recipes.md")))
                        .results())
                .isNotEmpty()
                .allSatisfy(block -> assertThat(test).containsIgnoringWhitespaces(block.group(1)));
    }

    /** The audit lets one rejection in 100 through. On a busy machine a slow confirmation passes too, hence the retry. */
    private static void assertFloodIsKeptFrom(LongSupplier cost, Predicate<String> isAbsent) {
        await().pollInSameThread().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
            String prefix = "absent-" + System.nanoTime() + "-";
            long before = cost.getAsLong();

            assertThat(IntStream.range(0, FLOOD).mapToObj(i -> prefix + i)).allMatch(isAbsent);

            assertThat(cost.getAsLong() - before).isLessThan(FLOOD / 20);
        });
    }

    private static long queries() {
        return app.hibernate().getStatistics().getPrepareStatementCount();
    }

    private static long redisCalls(String command) {
        var calls = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)").matcher(redis.cli("info", "commandstats"));
        return calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }
}
