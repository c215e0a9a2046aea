package dev.bloomguard.benchmarks.flood;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.testservers.ChildJvm;
import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import java.util.stream.Collectors;

/** A JVM that runs the sample, as the benchmark controls it and as its clients reach it. */
final class Pod implements AutoCloseable {

    private static final int TIMEOUT_MILLIS = 5_000;
    private static final int NO_ANSWER = 0;

    private final ChildJvm jvm;
    private int commands;
    private volatile int port;

    Pod(String... jvmOptions) {
        jvm = ChildJvm.start(PodMain.class, List.of(jvmOptions));
    }

    /** Stops the sample if it runs, and starts it anew. Returns when its defence works. */
    void start(Defence defence, Database database, RedisServer redis) {
        stop();
        List<String> settings = List.of(
                "server.port=0",
                "server.tomcat.max-keep-alive-requests=-1",
                "server.shutdown=immediate",
                "logging.level.root=warn",
                "sample.products=" + Customers.PRODUCTS,
                "sample.redis=" + redis.address(),
                "spring.profiles.active=" + (defence == Defence.REDIS ? "redis" : "default"));
        port = (int) ask("start " + defence + " " + String.join(" ", defence.arguments(database, settings)));
    }

    void stop() {
        ask("stop");
    }

    /** Returns when the defence has got over the last situation. */
    void recover() {
        ask("recover");
    }

    /** The time that the JVM has spent compiling so far. */
    long compilingMillis() {
        return ask("compiling");
    }

    private long ask(String command) {
        int linesBefore = jvm.lines().size();
        jvm.send(++commands + " " + command);
        String prefix = PodMain.answerTo(commands);
        String line = jvm.awaitLine(prefix);
        if (line.endsWith(Progress.FAILED)) {
            throw new IllegalStateException(
                    jvm.lines().stream().skip(linesBefore).collect(Collectors.joining("\n")));
        }
        return Long.parseLong(line.substring(line.indexOf(prefix) + prefix.length()));
    }

    Flood flood() throws IOException {
        return new Flood(port);
    }

    /** Returns the status of the answer. */
    int lookUp(String sku) {
        try {
            return statusOf(open("/api/products/" + sku));
        } catch (IOException noAnswer) {
            return NO_ANSWER;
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

    void kill() {
        jvm.kill();
    }

    @Override
    public void close() {
        jvm.close();
    }

    private HttpURLConnection open(String path) throws IOException {
        HttpURLConnection request = (HttpURLConnection)
                URI.create("http://127.0.0.1:" + port + path).toURL().openConnection();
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
