package dev.bloomguard.benchmarks.flood;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.bloomguard.testservers.ChildJvm;
import dev.bloomguard.testservers.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;

/** One instance of the sample, in a JVM of its own, as its clients reach it. */
final class Pod implements AutoCloseable {

    private static final int TIMEOUT_MILLIS = 5_000;
    private static final ObjectMapper JSON = new ObjectMapper();

    private static final Pattern COMPILING = Pattern.compile("(?m)^jvm_compilation_time_ms_total\\S*(?: .*)? (\\S+)$");

    private final ChildJvm jvm;
    private final String url;

    /** The pod's running totals. {@code queries} counts every statement that reached its JDBC driver. */
    record Totals(long millis, long lookups, long queries) {}

    Pod(List<String> jvmOptions, List<String> settings) {
        jvm = ChildJvm.start(PodMain.class, jvmOptions, settings.toArray(String[]::new));
        url = "http://127.0.0.1:" + jvm.awaitLine(PodMain.READY).substring(PodMain.READY.length());
    }

    /** Starts wrk, which asks for absent keys as fast as the pod answers, until the caller ends it. */
    Process flood(int connections) throws IOException {
        return new ProcessBuilder(
                        Programs.require("wrk").toString(),
                        "-t1",
                        "-c" + connections,
                        "-d20m",
                        "-sbenchmarks/src/main/wrk/absent-keys.lua",
                        url)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** False also for an error, or for no answer in time. */
    boolean finds(String sku) {
        try {
            return statusOf(open("/api/products/" + sku)) == HttpURLConnection.HTTP_OK;
        } catch (IOException noAnswer) {
            return false;
        }
    }

    /** Returns whether the pod said that it has stored the product. */
    boolean add(String sku) {
        try {
            HttpURLConnection request = open("/api/products");
            request.setRequestProperty("Content-Type", "application/json");
            request.setDoOutput(true);
            request.getOutputStream()
                    .write("{\"sku\":\"%s\",\"name\":\"New\",\"price\":1}"
                            .formatted(sku)
                            .getBytes(UTF_8));
            return statusOf(request) == HttpURLConnection.HTTP_CREATED;
        } catch (IOException noAnswer) {
            return false;
        }
    }

    Totals totals() throws IOException {
        try (InputStream body = open("/api/demo").getInputStream()) {
            JsonNode totals = JSON.readTree(body);
            return new Totals(
                    totals.required("millis").asLong(),
                    totals.required("lookups").asLong(),
                    totals.required("queries").asLong());
        }
    }

    /** The time that the JVM has spent compiling so far. */
    double compilingMillis() throws IOException {
        try (InputStream body = open("/actuator/prometheus").getInputStream()) {
            String meters = new String(body.readAllBytes(), UTF_8);
            return Double.parseDouble(COMPILING
                    .matcher(meters)
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group(1));
        }
    }

    /** Returns when the pod's guard, if it has one, has got over the last situation. */
    void recover() {
        String echo = "Recover " + UUID.randomUUID();
        jvm.send(echo);
        jvm.awaitLine(echo);
    }

    void kill() {
        jvm.kill();
    }

    @Override
    public void close() {
        jvm.close();
    }

    private HttpURLConnection open(String path) throws IOException {
        HttpURLConnection request =
                (HttpURLConnection) URI.create(url + path).toURL().openConnection();
        request.setReadTimeout(TIMEOUT_MILLIS);
        return request;
    }

    private static int statusOf(HttpURLConnection request) throws IOException {
        int status = request.getResponseCode();
        // A connection is kept only if the body has been read.
        try (InputStream body = status < 400 ? request.getInputStream() : request.getErrorStream()) {
            if (body != null) {
                body.readAllBytes();
            }
        }
        return status;
    }
}
