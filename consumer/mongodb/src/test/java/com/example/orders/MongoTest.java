package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.mappings.Mappings;
import com.example.mappings.Mappings.Archive;
import com.example.mappings.Mappings.Customers;
import com.example.mappings.Mappings.Notes;
import com.example.mappings.Mappings.Sku;
import com.example.mappings.Mappings.Tag;
import com.example.mappings.Mappings.Tags;
import com.example.mappings.Mappings.Words;
import com.mongodb.ReadPreference;
import com.mongodb.TransactionOptions;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.MongoServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.mongodb.MongoTransactionManager;
import org.springframework.data.mongodb.core.query.Collation;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;

class MongoTest {

    private static final ObjectId OLD_ORDER = new ObjectId();

    private static MongoServer server;
    private static MongoClient outsider;
    private static ConfigurableApplicationContext context;
    private static OrderRepository orders;
    private static MoreOrders more;
    private static BloomGuard guard;
    private static ConfigurableApplicationContext mappings;

    @BeforeAll
    static void start() {
        server = MongoServer.start();
        outsider = MongoClients.create("mongodb://" + server.address() + "/?directConnection=true");
        outsider.getDatabase("admin").runCommand(Document.parse(server.initiateCommand()));
        eventually(() -> assertThat(run("{hello: 1}")).containsEntry("isWritablePrimary", true));
        insertFromOutside(OLD_ORDER);

        // The application prefers reads that may lag, which the source must not inherit.
        String uri = "mongodb://%s/shop?replicaSet=%s&readPreference=secondaryPreferred&readConcernLevel=majority"
                .formatted(server.address(), MongoServer.REPLICA_SET);
        // Boot 4 renamed the property.
        context = SpringApplication.run(
                OrdersApplication.class, "--spring.data.mongodb.uri=" + uri, "--spring.mongodb.uri=" + uri);
        orders = context.getBean(OrderRepository.class);
        more = context.getBean(MoreOrders.class);
        run("{create: 'word', collation: {locale: 'en', strength: 2}}");
        mappings = SpringApplication.run(
                Mappings.class,
                "--spring.data.mongodb.uri=" + uri.replace("majority", "local"),
                "--spring.mongodb.uri=" + uri.replace("majority", "local"));
        guard = context.getBean(BloomGuards.class).get("order-id");
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable opened : new AutoCloseable[] {mappings, context, outsider, server}) {
            if (opened != null) {
                opened.close();
            }
        }
    }

    @Test
    void theApplicationHasNoSpringJdbc() {
        assertThat(ClassUtils.isPresent("org.springframework.jdbc.core.JdbcTemplate", null))
                .isFalse();
    }

    @Test
    void aScannedOrderIsFoundInEverySpellingWithNoConfirmation() {
        eventually(() -> {
            forgetQueries();
            assertThat(more.findOrderById(OLD_ORDER)).isPresent();
            assertThat(orders.findById(OLD_ORDER.toHexString())).isPresent();
            assertThat(orders.findById(inUpperCase(OLD_ORDER))).isPresent();
            assertThat(queriesOfTheSource()).isEmpty();
        });
    }

    @Test
    void anOrderFromOutsideIsFoundAtOnceInEverySpelling() {
        assertRejectedAndThenFound(id -> id, id -> more.findOrderById(id).isPresent());
        assertRejectedAndThenFound(
                id -> id, id -> orders.findById(id.toHexString()).isPresent());
        assertRejectedAndThenFound(
                id -> id, id -> orders.findById(inUpperCase(id)).isPresent());
    }

    @Test
    void anOrderWhoseIdIsOtherTextIsFoundAtOnce() {
        assertRejectedAndThenFound(
                id -> "legacy-" + id, id -> orders.findById("legacy-" + id).isPresent());
    }

    @Test
    void anIdThatIsStoredAsHexadecimalTextIsFound() {
        String id = new ObjectId().toHexString();

        assertGuards("customer-id", customers()::existsById, id, "customer", "{_id: '" + id + "'}");
    }

    @Test
    void keysAreBoundThroughTheConverter() {
        assertGuards("customer-sku", text -> customers().existsBySku(new Sku(text)), "a", "customer", "{sku: 'sku:a'}");
        assertGuards(
                "customer-address-zip",
                customers()::existsByAddressZip,
                "123",
                "customer",
                "{address: {zip_code: '123'}}");
    }

    @Test
    void theCollationOfAMethodOrOfACollectionApplies() {
        assertGuards("customer-name", customers()::existsByName, "ADA", "customer", "{name: 'ada'}");
        assertGuards("word-id", mappings.getBean(Words.class)::existsById, "KETTLE", "word", "{_id: 'kettle'}");
    }

    @Test
    void underAnEntitysCollationABatchLosesOnlyItsAbsentKeys() {
        Tags tags = mappings.getBean(Tags.class);
        assertGuards("tag-name", name -> !tags.findByNameIn(List.of(name)).isEmpty(), "CAFE", "tag", "{name: 'café'}");
        collection("tag").insertMany(List.of(new Document("name", "thé"), new Document("name", "milk")));
        List<String> names = List.of("a", "b", "THE", "c", "milk", "d", "e");

        assertThat(tags.findByNameIn(names)).extracting(Tag::name).containsExactlyInAnyOrder("thé", "milk");
        eventually(() -> {
            forgetQueries();
            assertThat(tags.findByNameIn(names)).hasSize(2);
            assertThat(collection("system.profile")
                            .countDocuments(Document.parse("{'command.filter.name.$in': ['THE', 'milk']}")))
                    .isOne();
        });
    }

    @Test
    void aMethodThatComparesInItsOwnWayPassesAndItsSiblingIsGuarded() {
        assertGuards(
                "customer-nick",
                customers()::existsByNick,
                "bob",
                "customer",
                "{nick: 'bob', mail: 'bob@example.com'}");

        for (int pastTheFirstAudits = 0; pastTheFirstAudits < 30; pastTheFirstAudits++) {
            String key = "user" + pastTheFirstAudits;
            collection("customer").insertOne(new Document("nick", key).append("mail", key));
            assertThat(customers().existsByNickIgnoreCase(key.toUpperCase(Locale.ROOT)))
                    .isTrue();
            assertThat(customers().existsByMail(Collation.of("en").strength(2), key.toUpperCase(Locale.ROOT)))
                    .isTrue();
        }
        assertThat(guard("customer-nick").status().wrongRejections()).isZero();
    }

    @Test
    void aServiceFindsWhatAnyTemplateHas() {
        Archive archive = mappings.getBean(Archive.class);
        awaitConfirmation("customer-number", archive::has, "42");

        outsider.getDatabase("archive").getCollection("customer").insertOne(new Document("number", 42L));

        assertThat(archive.has("42")).isTrue();
    }

    @Test
    void aCollectionThatIsChosenForEachCallIsNotGuardedAndTheStatusSaysSo() {
        collection("acme").insertOne(new Document("title", "plan"));
        Mappings.TENANT.set("acme");

        assertThat(mappings.getBean(Notes.class).existsByTitle("plan")).isTrue();
        assertThat(guard("note-title").mightExist("plan")).isTrue();
        assertThat(guard("note-title").status().rejecting()).isFalse();
        assertThat(guard("note-title").status().reason()).contains("an expression chooses its collection");
    }

    private static Customers customers() {
        return mappings.getBean(Customers.class);
    }

    private static BloomGuard guard(String name) {
        return mappings.getBean(BloomGuards.class).get(name);
    }

    /** The key is rejected, and found as soon as the document has been inserted. */
    private static void assertGuards(
            String guard, Predicate<String> lookUp, String key, String collection, String document) {
        awaitConfirmation(guard, lookUp, key);
        collection(collection).insertOne(Document.parse(document));
        assertThat(lookUp.test(key)).as(guard).isTrue();
        assertThat(guard(guard).status().wrongRejections()).as(guard).isZero();
    }

    private static void awaitConfirmation(String guard, Predicate<String> lookUp, String key) {
        eventually(() -> {
            assertThat(lookUp.test(key)).isFalse();
            assertThat(guard(guard).status().confirmed())
                    .as(guard + ": " + guard(guard).status().reason())
                    .isPositive();
        });
    }

    @Test
    void aBatchFindsOldAndNewOrdersAmongAbsentOnes() {
        ObjectId fresh = new ObjectId();
        insertFromOutside(fresh);
        List<String> present = List.of(OLD_ORDER.toHexString(), fresh.toHexString());

        assertThat(more.findAllById(List.of("junk", present.get(0), new ObjectId().toHexString(), present.get(1))))
                .extracting(Order::id)
                .containsExactlyInAnyOrderElementsOf(present);
    }

    @Test
    void aTransactionFindsItsOwnUncommittedOrder() {
        TransactionOptions onThePrimary = TransactionOptions.builder()
                .readPreference(ReadPreference.primary())
                .build();
        var transactions = new MongoTransactionManager(context.getBean(MongoDatabaseFactory.class), onThePrimary);
        awaitRejection(id -> more.findOrderById(id).isPresent());

        new TransactionTemplate(transactions).executeWithoutResult(transaction -> {
            Order own = orders.save(new Order(null, "kettle"));

            assertThat(collection("orders").countDocuments(new Document("_id", new ObjectId(own.id()))))
                    .as("visible outside the transaction")
                    .isZero();
            assertThat(orders.findById(own.id())).contains(own);
        });
    }

    @Test
    void aFloodOfAbsentAndMalformedIdsSharesAFewQueries() {
        List<Callable<Boolean>> lookups = Stream.generate(ObjectId::new)
                .limit(500)
                .flatMap(id -> Stream.of(id.toHexString(), "{$ne: '" + id + "'}"))
                .<Callable<Boolean>>map(id -> () -> orders.findById(id).isPresent())
                .toList();
        ExecutorService callers = Executors.newFixedThreadPool(50);
        try {
            eventually(() -> {
                forgetQueries();
                for (Future<Boolean> found : callers.invokeAll(lookups)) {
                    assertThat(found.get()).isFalse();
                }
                assertThat(queriesOfTheRepository()).hasSizeLessThanOrEqualTo(20);
                assertThat(queriesOfTheSource()).hasSizeBetween(1, 250);
            });
        } finally {
            callers.shutdown();
        }
    }

    @Test
    void theSourceReadsTheNewestDataOfThePrimaryWhateverTheApplicationPrefers() {
        forgetQueries();
        awaitRejection(id -> more.findOrderById(id).isPresent());
        more.findOrderById(OLD_ORDER);

        assertThat(queriesOfTheRepository())
                .isNotEmpty()
                .allSatisfy(query -> assertThat(query.toJson()).contains("secondaryPreferred", "majority"));
        assertThat(queriesOfTheSource())
                .isNotEmpty()
                .allSatisfy(query -> assertThat(query.toJson()).doesNotContain("secondaryPreferred", "majority"));
    }

    private static void assertRejectedAndThenFound(Function<ObjectId, Object> storedId, Predicate<ObjectId> lookUp) {
        ObjectId id = awaitRejection(lookUp);
        insertFromOutside(storedId.apply(id));
        assertThat(lookUp.test(id)).isTrue();
    }

    /** Returns an id that the guard has just rejected. On a busy machine, the first few may pass. */
    private static ObjectId awaitRejection(Predicate<ObjectId> lookUp) {
        ObjectId[] id = new ObjectId[1];
        eventually(() -> {
            id[0] = new ObjectId();
            long before = guard.status().confirmed();
            assertThat(lookUp.test(id[0])).isFalse();
            assertThat(guard.status().confirmed()).as(guard.status().reason()).isGreaterThan(before);
        });
        return id[0];
    }

    private static void insertFromOutside(Object id) {
        collection("orders").insertOne(new Document("_id", id).append("item", "teapot"));
    }

    private static String inUpperCase(ObjectId id) {
        return id.toHexString().toUpperCase(Locale.ROOT);
    }

    /** The server's profiler records each query, and must be off while its collection is dropped. */
    private static void forgetQueries() {
        run("{profile: 0}");
        collection("system.profile").drop();
        run("{create: 'system.profile', capped: true, size: 50000000}");
        run("{profile: 2}");
    }

    private static List<Document> queriesOfTheSource() {
        return queries(true);
    }

    private static List<Document> queriesOfTheRepository() {
        return queries(false);
    }

    private static List<Document> queries(boolean forIdsOnly) {
        Document filter = new Document("command.find", "orders")
                .append("command.projection", new Document("$exists", forIdsOnly));
        return collection("system.profile")
                .find(filter)
                .map(entry -> entry.get("command", Document.class))
                .into(new ArrayList<>());
    }

    private static Document run(String command) {
        return outsider.getDatabase("shop").runCommand(Document.parse(command));
    }

    private static MongoCollection<Document> collection(String name) {
        return outsider.getDatabase("shop").getCollection(name);
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(20))
                .untilAsserted(assertion);
    }
}
