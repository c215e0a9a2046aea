package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.sample.Instance.Answer;
import dev.bloomguard.testservers.ChildJvm;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.web.ServerProperties;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.test.util.TestSocketUtils;
import org.springframework.web.client.RestClient;

class CatalogueTest {
    private final Instance sample = Instance.shared();

    @ParameterizedTest
    @ValueSource(strings = {"SKU-42", "sku-42", " SKU-42\t"})
    void findsAProductHoweverItsSkuIsTyped(String sku) {
        assertThat(sample.get("/api/products/{sku}", sku).body()).hasToString("""
                {"sku":"SKU-42","name":"Product 42","price":42.99}""");
    }

    @Test
    void repeatedLookupsComeFromTheCache() {
        Runnable lookUp =
                () -> assertThat(sample.get("/api/products/SKU-7").status()).isEqualTo(200);

        assertThat(sample.queriesDuring(lookUp)).isOne();
        assertThat(sample.queriesDuring(lookUp)).isZero();
    }

    @Test
    void productAddedAfterAMissIsFoundAtOnce() {
        Answer miss = sample.get("/api/products/TEA-1");
        assertThat(miss.status()).isEqualTo(404);
        assertThat(miss.text("detail")).isEqualTo("No product has this SKU.");

        Answer added = sample.post("/api/products", Map.of("sku", " tea-1 ", "name", "Grüner Tee 茶", "price", 4.5));

        assertThat(added.status()).isEqualTo(201);
        assertThat(sample.get("/api/products/TEA-1").text("name")).isEqualTo("Grüner Tee 茶");
    }

    @Test
    void takenSkuIsAConflictAndKeepsItsProduct() {
        Answer answer = sample.post("/api/products", Map.of("sku", "sku-9", "name", "Other", "price", 1));

        assertThat(answer.status()).isEqualTo(409);
        assertThat(answer.text("detail")).contains("already has this SKU");
        assertThat(sample.get("/api/products/SKU-9").text("name")).isEqualTo("Product 9");
    }

    @Test
    void skuOfARowThatTheGuardDoesNotKnowIsAConflictToo() {
        sample.bean(JdbcClient.class)
                .sql("insert into product (sku, name, price) values ('IMPORTED-1', 'Imported', 1)")
                .update();

        Answer answer = sample.post("/api/products", Map.of("sku", "imported-1", "name", "Other", "price", 1));

        assertThat(answer.status()).isEqualTo(409);
    }

    @Test
    void oneOfSeveralSimultaneousAddsWins() {
        Map<String, Object> product = Map.of("sku", "RACE-1", "name", "Raced", "price", 1);

        var adds = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> sample.post("/api/products", product).status(), task -> new Thread(task).start()))
                .limit(4)
                .toList();

        assertThat(adds).map(CompletableFuture::join).containsExactlyInAnyOrder(201, 409, 409, 409);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"sku":"a b","name":"n","price":1}        | sku must be 1 to 40 of
            {"name":"n","price":1}                    | sku must not be null
            {"sku":"a","name":" ","price":1}          | name must not be blank
            {"sku":"a","name":"\u3000","price":1}     | name must not be blank
            {"sku":"a","name":"\u00a0","price":1}     | name must not be blank
            {"sku":"a","name":"a\\nb","price":1}      | name must be one line
            {"sku":"a","name":"n","price":-1}         | price must be greater than or equal to 0
            {"sku":"a","name":"n","price":1.234}      | price must have at most
            {"sku":"a","name":"n","price":1e99999999} | price must have at most
            {"sku":"a","name":"n","price":1e2147483647}  | price must have at most
            {"sku":"a","name":"n","price":1e-2147483647} | price must have at most
            {"sku":"a","name":"n","price":"4,50"}     | price cannot be read
            {"sku":                                   | The body must be a JSON object. Check line 1
            """)
    void badProductGetsAMessageThatNamesThePlace(String json, String message) {
        Answer answer = sample.post("/api/products", json);

        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.text("detail")).startsWith(message);
    }

    @Test
    void productAddedJustBeforeTheProcessIsKilledIsKept(@TempDir Path data) {
        int port = TestSocketUtils.findAvailableTcpPort();
        try (ChildJvm killed = ChildJvm.start(
                SampleApplication.class,
                List.of("-XX:TieredStopAtLevel=1"),
                "--sample.data=" + data,
                "--sample.products=1",
                "--server.port=" + port)) {
            killed.awaitLine("Started SampleApplication");
            // H2 writes its file now and then anyway, which may save one product but hardly the last of several.
            for (int n = 0; n < 5; n++) {
                RestClient.create("http://127.0.0.1:" + port)
                        .post()
                        .uri("/api/products")
                        .body(Map.of("sku", "KEPT-" + n, "name", "Kept", "price", 1))
                        .retrieve()
                        .toBodilessEntity();
            }
            killed.kill();
        }

        JdbcClient file = JdbcClient.create(new DriverManagerDataSource("jdbc:h2:file:" + data.resolve("catalogue")));
        assertThat(file.sql("select sku from product where name = 'Kept'")
                        .query(String.class)
                        .list())
                .hasSize(5);
    }

    @Test
    void listensOnLoopback() {
        assertThat(sample.bean(ServerProperties.class).getAddress().isLoopbackAddress())
                .isTrue();
    }
}
