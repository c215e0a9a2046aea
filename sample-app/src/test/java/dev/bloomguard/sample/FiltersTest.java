package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.sample.Instance.Answer;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;

class FiltersTest {
    private final Instance sample = Instance.shared();

    @Test
    void eachUrlIsNewOnce() {
        assertThat(keepNew("/a", "/b", "/a")).containsExactly("/a", "/b");
        assertThat(keepNew(" /b ", "/c")).containsExactly("/c");
    }

    @Test
    void batchWithABlankUrlIsRefusedWhole() {
        Answer answer = sample.post("/api/urls", Map.of("urls", List.of("/d", " ")));

        assertThat(answer.text("detail")).isEqualTo("urls[1] must not be blank.");
        assertThat(keepNew("/d")).containsExactly("/d");
    }

    @Test
    void freeNamesCostNoQueryAndATakenOneIsConfirmed() {
        assertThat(sample.post("/api/user-names", Map.of("name", "Admin")).status())
                .isEqualTo(201);

        assertThat(sample.queriesDuring(() -> assertThat(IntStream.range(0, 50)).allMatch(i -> isFree("name_" + i))))
                .isZero();
        assertThat(sample.queriesDuring(() -> assertThat(isFree(" ADMIN ")).isFalse()))
                .isOne();
        assertThat(sample.post("/api/user-names", Map.of("name", "admin")).status())
                .isEqualTo(409);
    }

    @Test
    void databaseOverrulesAMaybe() {
        assertThat(sample.post("/api/user-names", Map.of("name", "gone")).status())
                .isEqualTo(201);
        sample.bean(JdbcClient.class)
                .sql("delete from account where name = 'gone'")
                .update();

        assertThat(isFree("gone")).isTrue();
    }

    @Test
    void badUserNameIsExplained() {
        assertThat(sample.get("/api/user-names?name={name}", "o'clock").text("detail"))
                .startsWith("name must be 1 to 30 of");
    }

    private List<String> keepNew(String... urls) {
        return sample.post("/api/urls", Map.of("urls", urls))
                .body()
                .required("urls")
                .valueStream()
                .map(url -> url.asText())
                .toList();
    }

    private boolean isFree(String name) {
        return sample.get("/api/user-names?name={name}", name)
                .body()
                .required("free")
                .asBoolean();
    }
}
