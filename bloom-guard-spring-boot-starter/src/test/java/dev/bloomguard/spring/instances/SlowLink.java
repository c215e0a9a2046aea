package dev.bloomguard.spring.instances;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A relay to a port on loopback that can hold back every reply, as a long way would. */
final class SlowLink implements AutoCloseable {

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Closeable> sockets = new CopyOnWriteArrayList<>(List.of(listener));
    private volatile long delayMillis;

    SlowLink(int port) throws IOException {
        threads.execute(() -> {
            while (!listener.isClosed()) {
                relayNext(port);
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    void delay(long millis) {
        delayMillis = millis;
    }

    private void relayNext(int port) {
        try {
            Socket client = listener.accept();
            try {
                Socket server = new Socket(listener.getInetAddress(), port);
                sockets.addAll(List.of(client, server));
                threads.execute(() -> copy(client, server, false));
                threads.execute(() -> copy(server, client, true));
            } catch (IOException serverIsDown) {
                client.close();
            }
        } catch (IOException closed) {
            // The caller's loop ends.
        }
    }

    private void copy(Socket from, Socket to, boolean delayed) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[1 << 16];
            for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
                if (delayed && delayMillis > 0) {
                    Thread.sleep(delayMillis);
                }
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException | InterruptedException ended) {
            // Closing both sockets tells the other side.
        }
    }

    @Override
    public void close() throws IOException {
        for (Closeable socket : sockets) {
            socket.close();
        }
        threads.shutdownNow();
    }
}
