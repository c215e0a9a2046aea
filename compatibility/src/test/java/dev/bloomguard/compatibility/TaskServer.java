package dev.bloomguard.compatibility;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;

/** The main class of a release's JVM. Each connection to its socket brings one task, and takes back the result. */
final class TaskServer {

    static final String READY = "Ready for tasks";

    private TaskServer() {}

    public static void main(String[] args) throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            server.bind(UnixDomainSocketAddress.of(args[0]));
            System.out.println(READY);
            while (true) {
                SocketChannel connection = server.accept();
                new Thread(() -> serve(connection)).start();
            }
        }
    }

    /** Has the server at that socket run the task. */
    @SuppressWarnings("unchecked")
    static <T> T submit(Path socket, Version.Task<T> task) throws Exception {
        try (SocketChannel connection = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            write(connection, task);
            Object result = read(connection);
            if (result instanceof Throwable failure) {
                throw new ExecutionException("The task failed in the release's JVM.", failure);
            }
            return (T) result;
        }
    }

    private static void serve(SocketChannel connection) {
        try (connection) {
            Object result;
            try {
                result = ((Version.Task<?>) read(connection)).call();
            } catch (Exception | LinkageError | AssertionError failure) {
                result = failure;
            }
            write(connection, result);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Object read(SocketChannel connection) throws IOException, ClassNotFoundException {
        return new ObjectInputStream(Channels.newInputStream(connection)).readObject();
    }

    private static void write(SocketChannel connection, Object value) throws IOException {
        var out = new ObjectOutputStream(new BufferedOutputStream(Channels.newOutputStream(connection)));
        out.writeObject(value);
        out.flush();
    }
}
