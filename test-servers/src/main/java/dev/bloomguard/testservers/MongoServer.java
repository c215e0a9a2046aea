package dev.bloomguard.testservers;

import java.util.List;

/**
 * A mongod that waits to become a replica set of one, since only a replica set has transactions. This module has no
 * driver, so the test sends it {@link #initiateCommand()} over a direct connection.
 */
public final class MongoServer implements AutoCloseable {
    public static final String REPLICA_SET = "test";

    private final Workspace workspace;
    private final int port;

    private MongoServer(Workspace workspace, int port) {
        this.workspace = workspace;
        this.port = port;
    }

    /** Starts a private server, and waits until it accepts connections. */
    public static MongoServer start() {
        int port = Ports.free();
        List<String> words = List.of(
                Programs.requireFromConda("mongodb", "mongod", "mongodb").toString(),
                "--dbpath=.",
                "--bind_ip=" + Ports.HOST,
                "--port=" + port,
                "--nounixsocket",
                "--replSet=" + REPLICA_SET,
                "--wiredTigerCacheSizeGB=0.25");
        Workspace workspace = new Workspace("mongodb");
        workspace.closeOnFailure(
                () -> workspace.launch(workspace.command(words), "KILL").awaitLine("Waiting for connections"));
        return new MongoServer(workspace, port);
    }

    /** Returns the host and port, as a connection string has them. */
    public String address() {
        return Ports.HOST + ":" + port;
    }

    /** Returns the command for the database {@code admin}, as JSON, that makes this server the primary. */
    public String initiateCommand() {
        return "{replSetInitiate: {_id: '%s', members: [{_id: 0, host: '%s'}]}}".formatted(REPLICA_SET, address());
    }

    @Override
    public void close() {
        workspace.close();
    }
}
