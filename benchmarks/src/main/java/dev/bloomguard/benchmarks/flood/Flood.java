package dev.bloomguard.benchmarks.flood;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Asks a pod for absent keys at a set rate, each once, whether or not earlier requests have their answers. It shares the
 * processor with what it measures, so it is one thread that does the least that HTTP needs.
 */
final class Flood implements AutoCloseable {

    /** More than Tomcat has threads, so the flood waits for a connection only once the pod has a queue of its own. */
    static final int MOST_CONNECTIONS = 256;

    private static final Pattern LENGTH = Pattern.compile("Content-Length: (\\d+)");

    private final InetSocketAddress pod;
    private final Selector selector = Selector.open();
    private final Deque<SocketChannel> idle = new ArrayDeque<>();
    private final ByteBuffer buffer = ByteBuffer.allocate(8_192);
    private final AtomicLong answers = new AtomicLong();
    private final FutureTask<Void> sending = new FutureTask<>(this::sendUntilClosed);
    private volatile int rate;
    private volatile int mostAtOnce;
    private volatile boolean closed;
    private long sent;

    Flood(int port) throws IOException {
        pod = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
        new Thread(sending, "flood").start();
    }

    /** Requests that were still owed at the old rate are not sent. */
    void setRate(int keysASecond, int requestsAtOnce) {
        mostAtOnce = requestsAtOnce;
        rate = keysASecond;
    }

    /** The answers with status 404 so far. */
    long answers() throws InterruptedException, ExecutionException {
        if (sending.isDone()) {
            sending.get();
        }
        return answers.get();
    }

    private @Nullable Void sendUntilClosed() throws IOException {
        try (selector) {
            int currentRate = 0;
            double owed = 0;
            for (long last = System.nanoTime(); !closed; ) {
                long now = System.nanoTime();
                owed = rate == currentRate ? owed + currentRate * (now - last) / 1e9 : 0;
                currentRate = rate;
                last = now;
                for (; owed >= 1 && selector.keys().size() - idle.size() < mostAtOnce; owed--) {
                    send(idle.isEmpty() ? connect() : idle.pop());
                }
                selector.select(1);
                for (SelectionKey key : selector.selectedKeys()) {
                    receive(key);
                }
                selector.selectedKeys().clear();
            }
            for (SelectionKey key : selector.keys()) {
                key.channel().close();
            }
        }
        return null;
    }

    private SocketChannel connect() throws IOException {
        SocketChannel channel = SocketChannel.open(pod);
        channel.configureBlocking(false);
        channel.register(selector, SelectionKey.OP_READ, "");
        return channel;
    }

    /** The keys fall between the stored ones, all over the index. */
    private void send(SocketChannel channel) throws IOException {
        String sku = "SKU-" + ++sent * 7_919 % Customers.PRODUCTS + "-" + sent;
        String request = "GET /api/products/" + sku + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
        channel.write(ByteBuffer.wrap(request.getBytes(US_ASCII)));
    }

    /** The key's attachment is the part of an answer that has come so far. */
    private void receive(SelectionKey key) throws IOException {
        SocketChannel channel = (SocketChannel) key.channel();
        int count = channel.read(buffer.clear());
        if (count < 0) {
            idle.remove(channel);
            channel.close();
            return;
        }
        String answer = key.attachment() + new String(buffer.array(), 0, count, US_ASCII);
        key.attach(answer);
        // After an error the server closes the connection, so only a 404 leaves one that can be used again.
        if (answer.startsWith("HTTP/1.1 404") && isComplete(answer)) {
            answers.incrementAndGet();
            key.attach("");
            idle.push(channel);
        }
    }

    private static boolean isComplete(String answer) {
        if (answer.endsWith("\r\n0\r\n\r\n")) {
            return true;
        }
        Matcher length = LENGTH.matcher(answer);
        int headEnd = answer.indexOf("\r\n\r\n");
        return headEnd > 0 && length.find() && answer.length() >= headEnd + 4 + Integer.parseInt(length.group(1));
    }

    @Override
    public void close() {
        closed = true;
    }
}
