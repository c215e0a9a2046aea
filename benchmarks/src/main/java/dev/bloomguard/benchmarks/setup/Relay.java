package dev.bloomguard.benchmarks.setup;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

/** A relay to a port on loopback that holds back every reply. Each connection sleeps on a thread of its own. */
public final class Relay implements AutoCloseable {

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Closeable> sockets = new CopyOnWriteArrayList<>(List.of(listener));
    private final LongAdder replies = new LongAdder();
    private volatile long roundTripNanos;

    public Relay(int port) throws IOException {
        threads.execute(() -> {
            try {
                while (true) {
                    Socket client = listener.accept();
                    sockets.add(client);
                    Socket server = new Socket(listener.getInetAddress(), port);
                    sockets.add(server);
                    threads.execute(() -> copy(client, server, false));
                    threads.execute(() -> copy(server, client, true));
                }
            } catch (IOException closed) {
                // The relay or its server has been closed.
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** The replies so far, on all connections. */
    public long replies() {
        return replies.sum();
    }

    public void roundTrip(Duration time) {
        roundTripNanos = time.toNanos();
    }

    private void copy(Socket from, Socket to, boolean delayed) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            InputStream input = from.getInputStream();
            byte[] buffer = new byte[1 << 16];
            for (int count; (count = input.read(buffer)) > 0; ) {
                if (delayed) {
                    replies.increment();
                    Callers.sleepUntil(System.nanoTime() + roundTripNanos);
                    // A reply that comes in several packets is delayed once.
                    if (input.available() > 0) {
                        count += input.read(buffer, count, buffer.length - count);
                    }
                }
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException ended) {
            // Closing both sockets tells the other side.
        }
    }

    @Override
    public void close() throws IOException {
        for (Closeable socket : sockets) {
            socket.close();
        }
        threads.shutdown();
    }
}
