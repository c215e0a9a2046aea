package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.sample.Instance.Answer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.web.ServerProperties;
import org.springframework.jdbc.core.simple.JdbcClient;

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
            {"sku":"a","name":"a\\nb","price":1}      | name must be one line
            {"sku":"a","name":"n","price":-1}         | price must be greater than or equal to 0
            {"sku":"a","name":"n","price":1.234}      | price must have at most
            {"sku":"a","name":"n","price":1e99999999} | price must have at most
            {"sku":"a","name":"n","price":"4,50"}     | price cannot be read
            {"sku":                                   | The body must be a JSON object. Check line 1
            """)
    void badProductGetsAMessageThatNamesThePlace(String json, String message) {
        Answer answer = sample.post("/api/products", json);

        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.text("detail")).startsWith(message);
    }

    @Test
    void listensOnLoopback() {
        assertThat(sample.bean(ServerProperties.class).getAddress().isLoopbackAddress())
                .isTrue();
    }
}
