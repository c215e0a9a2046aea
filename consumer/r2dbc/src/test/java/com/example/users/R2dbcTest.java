package com.example.users;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.tenants.Tenants;
import com.example.tenants.Tenants.Members;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.Postgres;
import io.r2dbc.spi.ConnectionFactories;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class R2dbcTest {

    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final int POOL_SIZE = 4;
    private static final AtomicLong UNUSED_IDS = new AtomicLong(1_000_000);

    private static ConfigurableApplicationContext context;
    private static DatabaseClient outsider;
    private static UserRepository users;
    private static MoreUsers more;
    private static BloomGuard guard;

    @BeforeAll
    static void start() {
        String address = newDatabase();
        outsider = DatabaseClient.create(ConnectionFactories.get("r2dbc:" + address));
        context = SpringApplication.run(
                UsersApplication.class,
                "--spring.r2dbc.url=r2dbc:proxy:" + address + "?proxyListener=" + Statements.class.getName(),
                "--spring.r2dbc.pool.initial-size=" + POOL_SIZE,
                "--spring.r2dbc.pool.max-size=" + POOL_SIZE);
        users = context.getBean(UserRepository.class);
        more = context.getBean(MoreUsers.class);
        guard = context.getBean(BloomGuards.class).get("user-id");
    }

    @AfterAll
    static void stop() {
        if (context != null) {
            context.close();
        }
    }

    @Test
    void theApplicationHasNoJdbcDriverForItsDatabaseAndNoSpringJdbc() {
        assertThat(List.of("org.postgresql.Driver", "org.springframework.jdbc.core.JdbcTemplate"))
                .noneMatch(name -> ClassUtils.isPresent(name, null));
    }

    /** Boot 4 sets it up only if nothing has changed the order of its auto-configurations. */
    @Test
    void theApplicationKeepsItsTransactionManager() {
        assertThat(context.getBeansOfType(ReactiveTransactionManager.class)).hasSize(1);
    }

    @Test
    void aScannedRowIsFoundWithNoConfirmation() {
        eventually(() -> {
            Statements.forget();
            assertThat(users.findById(1L).block(PATIENCE)).isEqualTo(new User(1L, "first"));
            assertThat(Statements.ofTheSource()).isZero();
            assertThat(Statements.ofTheRepository()).isOne();
        });
    }

    @Test
    void aRowFromOutsideIsFoundAtOnce() {
        long id = awaitRejection();

        assertThat(insert(outsider, id).then(users.findById(id)).block(PATIENCE))
                .isEqualTo(new User(id, "new"));
    }

    @Test
    void aBatchFindsOldAndNewRowsAmongAbsentOnes() {
        long id = awaitRejection();
        insert(outsider, id).block(PATIENCE);

        assertThat(more.findAllById(List.of(-1L, 1L, -2L, id))
                        .map(User::id)
                        .collectList()
                        .block(PATIENCE))
                .containsExactlyInAnyOrder(1L, id);
    }

    /** There are more transactions than connections, so one that waited for a confirmation would starve it. */
    @Test
    void annotatedTransactionsFindTheirOwnUncommittedRows() {
        Registration registration = context.getBean(Registration.class);
        awaitRejection();

        assertThat(Flux.range(0, 5 * POOL_SIZE)
                        .flatMap(i -> registration.register("user " + i))
                        .collectList()
                        .block(PATIENCE))
                .hasSize(5 * POOL_SIZE);
    }

    @Test
    void lookupsThatWereMadeBeforeTheTransactionFindItsUncommittedRow() {
        long id = awaitRejection();
        Flux<User> lookups = Flux.concat(users.findById(id), more.findAllById(List.of(id)));

        assertThat(insert(context.getBean(DatabaseClient.class), id)
                        .thenMany(lookups)
                        .as(context.getBean(TransactionalOperator.class)::transactional)
                        .collectList()
                        .block(PATIENCE))
                .containsExactly(new User(id, "new"), new User(id, "new"));
    }

    /** If a lookup blocked the one thread, no two lookups could share a statement. */
    @Test
    void aFloodOnOneEventLoopSharesAFewStatements() {
        eventually(() -> {
            Statements.forget();
            Flux<User> found =
                    Flux.range(1, 2_000).publishOn(Schedulers.single()).flatMap(i -> users.findById((long) -i));

            assertThat(found.collectList().block(PATIENCE)).isEmpty();
            assertThat(Statements.ofTheRepository()).isLessThanOrEqualTo(40);
            assertThat(Statements.ofTheSource()).isBetween(1L, 500L);
        });
    }

    /** PostgreSQL refuses a statement with such a key, and with it all the others. */
    @Test
    void aKeyThatTheServerRefusesDoesNotSpoilAFlood() {
        eventually(() -> {
            Statements.forget();
            Flux<Boolean> found = Flux.range(1, 2_000)
                    .publishOn(Schedulers.single())
                    .flatMap(i -> more.existsByName(i % 200 == 0 ? "nul\0" : "absent " + i)
                            .onErrorReturn(false));

            assertThat(found.collectList().block(PATIENCE)).hasSize(2_000).containsOnly(false);
            assertThat(Statements.ofTheRepository()).isLessThanOrEqualTo(40);
        });
    }

    @Test
    void aServiceConfirmsEvenIfTheApplicationSharesNothing() {
        String url = "r2dbc:" + newDatabase();
        try (var app =
                SpringApplication.run(Tenants.class, "--spring.r2dbc.url=" + url, "--bloom-guard.sharing=none")) {
            Members members = app.getBean(Members.class);
            eventually(() -> {
                assertThat(members.find("new").block(PATIENCE)).isNull();
                assertThat(statusIn(app).confirmed()).as(statusIn(app).reason()).isPositive();
            });

            insert(DatabaseClient.create(ConnectionFactories.get(url)), 7).block(PATIENCE);

            assertThat(members.find("new").block(PATIENCE)).isNotNull();
        }
    }

    @Test
    void behindARouterEveryCallPassesAndTheStatusSaysWhy() {
        String tenant = "r2dbc:" + newDatabase();
        execute(tenant, "create table users (id bigint, name text); insert into users values (7, 'new')");
        try (var app = SpringApplication.run(
                Tenants.class, "--spring.r2dbc.url=r2dbc:" + newDatabase(), "--tenant.url=" + tenant)) {
            assertThat(app.getBean(Members.class)
                            .find("new")
                            .contextWrite(it -> it.put("tenant", "acme"))
                            .block(PATIENCE))
                    .isNotNull();
            assertThat(app.getBean(BloomGuards.class).get("member-name").mightExist("new"))
                    .isTrue();
            assertThat(statusIn(app).rejecting()).isFalse();
            assertThat(statusIn(app).reason()).contains("may choose a database or a tenant for each caller");
        }
    }

    @Test
    void underARowLevelPolicyEveryCallPassesAndTheStatusSaysWhy() {
        String owner = "r2dbc:" + newDatabase();
        execute(owner, """
                create table users (id bigint, name text); insert into users values (7, 'hidden');
                create role tenant login password 'tenant'; grant select on users to tenant;
                alter table users enable row level security""");
        String url = owner.replaceFirst("//.*@", "//tenant:tenant@");
        try (var app =
                SpringApplication.run(Tenants.class, "--spring.r2dbc.url=" + url, "--spring.sql.init.mode=never")) {
            assertThat(app.getBean(BloomGuards.class).get("member-name").mightExist("hidden"))
                    .isTrue();
            assertThat(statusIn(app).reason()).contains("row-level security");
        }
    }

    private static GuardStatus statusIn(ConfigurableApplicationContext app) {
        return app.getBean(BloomGuards.class).get("member-name").status();
    }

    private static String newDatabase() {
        Database database = Postgres.shared().newDatabase();
        return database.url()
                .replace("jdbc:postgresql://", "postgresql://" + database.user() + ":" + database.password() + "@");
    }

    private static void execute(String url, String sql) {
        DatabaseClient.create(ConnectionFactories.get(url)).sql(sql).then().block(PATIENCE);
    }

    /** Returns an id that the guard has just rejected. On a busy machine, the first few may pass. */
    private static long awaitRejection() {
        eventually(() -> {
            long before = guard.status().confirmed();
            assertThat(users.findById(UNUSED_IDS.incrementAndGet()).block(PATIENCE))
                    .isNull();
            assertThat(guard.status().confirmed()).as(guard.status().reason()).isGreaterThan(before);
        });
        return UNUSED_IDS.get();
    }

    private static Mono<Void> insert(DatabaseClient database, long id) {
        return database.sql("insert into users values (:id, 'new')")
                .bind("id", id)
                .then();
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().pollInSameThread().pollDelay(Duration.ZERO).atMost(PATIENCE).untilAsserted(assertion);
    }
}
