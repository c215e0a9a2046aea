package dev.bloomguard.testservers;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A SQL server that trades durability for speed and stores UTF-8. */
public abstract sealed class DatabaseServer implements AutoCloseable permits Postgres, MariaDb, MySql {
    static final String USER = "test";

    final Workspace workspace;
    final String password = UUID.randomUUID().toString();

    private final String scheme;
    private final boolean shared;
    private final int port = Ports.free();
    private List<String> dropPrivileges = List.of();
    private @Nullable Launch server;
    private int databaseCount;

    DatabaseServer(String scheme, boolean shared) {
        this.scheme = scheme;
        this.shared = shared;
        this.workspace = new Workspace(scheme);
    }

    /** Creates the data folder and the user. */
    abstract void install();

    /** Starts the server and waits until it accepts connections. */
    abstract Launch launch();

    abstract void execute(String sql);

    boolean refusesRoot() {
        return true;
    }

    /** Creates an empty database. */
    public synchronized Database newDatabase() {
        String name = "test_" + ++databaseCount;
        execute("CREATE DATABASE " + name);
        return new Database("jdbc:" + scheme + "://" + Ports.HOST + ":" + port + "/" + name, USER, password);
    }

    /** Returns the port, which a restart keeps. */
    public int port() {
        return port;
    }

    /** Shuts a private server down, dropping its connections and keeping its data. */
    public synchronized void stop() {
        if (shared) {
            throw new IllegalStateException("Other tests use the shared server. Get one to stop from start().");
        }
        if (server != null) {
            server.end();
            server = null;
        }
    }

    /** Ends a private server as {@code kill -9} does. It loses the commits that it had not written out. */
    public synchronized void kill() {
        if (!shared && server != null) {
            server.kill();
        }
        stop();
    }

    /** Stops a private server, and copies its data as a replica would hold them that gets no further changes. */
    public synchronized void stopAndCopyData() {
        stop();
        workspace.run(List.of("cp", "-a", "data", "copy"));
    }

    /** Kills a private server, and puts that copy in the place of its data. */
    public synchronized void killAndUseCopy() {
        kill();
        workspace.run(List.of("sh", "-c", "rm -r data && mv copy data"));
    }

    /** Starts a private server again, with the same port and data, after stopping it if it runs. */
    public synchronized void restart() {
        stop();
        server = launch();
    }

    /** Removes a private server and its data. The shared server stays until the JVM exits. */
    @Override
    public void close() {
        if (!shared) {
            workspace.close();
        }
    }

    final synchronized void boot() {
        server = workspace.closeOnFailure(() -> {
            dropPrivileges = refusesRoot() ? workspace.leaveRoot() : List.of();
            install();
            return launch();
        });
    }

    /** Returns the command as the owner of the data runs it. */
    final List<String> asOwner(Object... words) {
        List<String> command = new ArrayList<>(dropPrivileges);
        for (Object word : words) {
            command.add(word.toString());
        }
        return command;
    }
}
