package dev.bloomguard.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.bloomguard.BloomGuard;
import dev.bloomguard.sample.demo.QueryCounter;
import dev.bloomguard.spring.BloomGuards;
import dev.bloomguard.testservers.Database;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.web.context.WebServerApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;

/** One running sample, on a free port unless its settings name one. */
final class Instance implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    private static Instance shared;

    private final ConfigurableApplicationContext context;
    private final RestClient http;

    private Instance(List<String> settings, String... more) {
        Stream<String> always = Stream.of(more).anyMatch(setting -> setting.startsWith("server.port="))
                ? Stream.of("logging.level.root=warn")
                : Stream.of("logging.level.root=warn", "server.port=0");
        context = SpringApplication.run(
                new Class<?>[] {SampleApplication.class, Gate.class},
                Stream.of(always, settings.stream(), Stream.of(more))
                        .flatMap(part -> part.map(setting -> "--" + setting))
                        .toArray(String[]::new));
        http = RestClient.create(url());
    }

    /** The default profile with 10,000 products, for all the tests in this JVM. */
    static synchronized Instance shared() {
        if (shared == null) {
            shared = new Instance(List.of(
                    "spring.datasource.url=jdbc:h2:mem:catalogue;DB_CLOSE_ON_EXIT=FALSE", "sample.products=10000"));
        }
        return shared;
    }

    static Instance on(Database database, String... settings) {
        return new Instance(
                List.of(
                        "spring.datasource.url=" + database.url(),
                        "spring.datasource.username=" + database.user(),
                        "spring.datasource.password=" + database.password()),
                settings);
    }

    record Answer(int status, JsonNode body) {
        String text(String field) {
            return body.required(field).asText();
        }
    }

    Answer get(String path, Object... variables) {
        return send(http.get().uri(path, variables));
    }

    /** Sends a string as it is, and any other body as JSON. */
    Answer post(String path, Object body) {
        return send(
                http.post().uri(path).contentType(MediaType.APPLICATION_JSON).body(body));
    }

    /** Sends neither a body nor a content type. */
    Answer post(String path) {
        return send(http.post().uri(path));
    }

    String page(String path) {
        return http.get().uri(path).retrieve().body(String.class);
    }

    String url() {
        return "http://127.0.0.1:"
                + ((WebServerApplicationContext) context).getWebServer().getPort();
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    BloomGuard guard() {
        return bean(BloomGuards.class).get("product-sku");
    }

    void awaitRejecting() {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(guard().status().reason()).isEqualTo("rejecting"));
    }

    /** It first lets the guard recheck the keys that earlier tests had rejected, which it does within a second. */
    long queriesDuring(Runnable work) {
        QueryCounter counter = bean(QueryCounter.class);
        AtomicLong before = new AtomicLong(-1);
        await().during(Duration.ofMillis(1_200))
                .until(() -> before.getAndSet(counter.counts().queries()) == before.get());
        work.run();
        return counter.counts().queries() - before.get();
    }

    @Override
    public void close() {
        context.close();
    }

    private static Answer send(RestClient.RequestHeadersSpec<?> request) {
        return request.exchange((sent, response) -> new Answer(
                response.getStatusCode().value(),
                Objects.requireNonNullElse(response.bodyTo(JsonNode.class), MissingNode.getInstance())));
    }
}
