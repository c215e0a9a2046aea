package com.example.links;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.reactivestreams.client.MongoClient;
import com.mongodb.reactivestreams.client.MongoClients;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.MongoServer;
import java.time.Duration;
import java.util.UUID;
import org.awaitility.core.ThrowingRunnable;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.mongodb.ReactiveMongoDatabaseFactory;
import org.springframework.data.mongodb.ReactiveMongoTransactionManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class ReactiveMongoTest {
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static MongoServer server;
    private static MongoClient outsider;
    private static ConfigurableApplicationContext context;
    private static Links links;
    private static BloomGuard guard;

    @BeforeAll
    static void start() {
        server = MongoServer.start();
        outsider = MongoClients.create("mongodb://" + server.address() + "/?directConnection=true");
        run("admin", server.initiateCommand());
        eventually(() -> assertThat(run("admin", "{hello: 1}")).containsEntry("isWritablePrimary", true));
        insertFromOutside("old");
        String uri = "mongodb://%s/shop?replicaSet=%s".formatted(server.address(), MongoServer.REPLICA_SET);
        // Boot 4 renamed the property.
        context = SpringApplication.run(
                LinksApplication.class, "--spring.data.mongodb.uri=" + uri, "--spring.mongodb.uri=" + uri);
        links = context.getBean(Links.class);
        guard = context.getBean(BloomGuards.class).get("link-code");
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable opened : new AutoCloseable[] {context, outsider, server}) {
            if (opened != null) {
                opened.close();
            }
        }
    }

    @Test
    void theApplicationHasNoBlockingDriver() {
        assertThat(ClassUtils.isPresent("com.mongodb.client.MongoClient", null)).isFalse();
    }

    @Test
    void aDocumentFromOutsideIsFoundAtOnce() {
        String code = awaitRejection();

        insertFromOutside(code);

        assertThat(Flux.just("old", code)
                        .concatMap(links::findByCode)
                        .collectList()
                        .block(PATIENCE))
                .hasSize(2);
    }

    @Test
    void aTransactionFindsItsOwnUncommittedDocument() {
        String code = awaitRejection();
        var transactions = TransactionalOperator.create(
                new ReactiveMongoTransactionManager(context.getBean(ReactiveMongoDatabaseFactory.class)));

        Mono<Link> own = links.save(new Link(null, code, "own page")).then(links.findByCode(code));

        assertThat(transactions.transactional(own).block(PATIENCE))
                .extracting(Link::url)
                .isEqualTo("own page");
    }

    /** The server's profiler records each query. Only the guard's have a projection. */
    @Test
    void atMostTwoPercentOfAFloodOnOneEventLoopReachTheMethod() {
        run("shop", "{create: 'system.profile', capped: true, size: 50000000}");
        run("shop", "{profile: 2}");
        eventually(() -> {
            int before = queriesOfTheMethod();
            Flux<Link> found = Flux.range(0, 3_000)
                    .publishOn(Schedulers.single())
                    .flatMap(i -> links.findByCode(UUID.randomUUID().toString()));

            assertThat(found.collectList().block(PATIENCE)).isEmpty();
            assertThat(links.findByCode("old").block(PATIENCE)).isNotNull();
            assertThat(queriesOfTheMethod() - before).isBetween(1, 60);
        });
    }

    private static int queriesOfTheMethod() {
        return run(
                        "shop",
                        "{count: 'system.profile', query: {'command.find': 'link', 'command.projection': {$exists: false}}}")
                .getInteger("n");
    }

    /** Returns a code that the guard has just confirmed to be absent. */
    private static String awaitRejection() {
        String[] code = new String[1];
        eventually(() -> {
            code[0] = UUID.randomUUID().toString();
            long before = guard.status().confirmed();
            assertThat(links.findByCode(code[0]).block(PATIENCE)).isNull();
            assertThat(guard.status().confirmed()).as(guard.status().reason()).isGreaterThan(before);
        });
        return code[0];
    }

    private static void insertFromOutside(String code) {
        run("shop", "{insert: 'link', documents: [{code: '" + code + "', url: 'page'}]}");
    }

    private static Document run(String database, String command) {
        return Mono.from(outsider.getDatabase(database).runCommand(Document.parse(command)))
                .block(PATIENCE);
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(PATIENCE)
                .untilAsserted(assertion);
    }
}
