package dev.bloomguard.testservers;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL server. Its user may create extensions such as citext. */
public final class Postgres extends DatabaseServer {
    private static @Nullable Postgres sharedServer;

    private Postgres(boolean shared) {
        super("postgresql", shared);
    }

    /** Returns this JVM's one shared server, which starts on first use. */
    public static synchronized Postgres shared() {
        if (sharedServer == null) {
            Postgres server = new Postgres(true);
            server.boot();
            sharedServer = server;
        }
        return sharedServer;
    }

    /** Starts a private server, which a test may stop and restart. */
    public static Postgres start() {
        Postgres server = new Postgres(false);
        server.boot();
        return server;
    }

    /** Restarts a private server as a standby that has lost its primary: it answers queries, and gets no new rows. */
    public synchronized void restartAsReplica() {
        stop();
        workspace.write("data/standby.signal", List.of()).toFile().setWritable(true, false);
        restart();
    }

    @Override
    void install() {
        Path passwordFile = workspace.write("password", List.of(password));
        // The server may run as another user; the folder keeps everyone else out.
        passwordFile.toFile().setReadable(true, false);
        workspace.run(asOwner(
                Programs.require("initdb"),
                "--pgdata=data",
                "--username=" + USER,
                "--pwfile=" + passwordFile,
                "--auth-local=trust",
                "--auth-host=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C.UTF-8",
                "--no-sync"));
    }

    @Override
    Launch launch() {
        List<String> words = asOwner(
                Programs.require("postgres"),
                "-D",
                "data",
                "--listen_addresses=" + Ports.HOST,
                "--port=" + port(),
                "--unix_socket_directories=" + workspace.folder(),
                "--max_connections=300",
                "--fsync=off",
                "--synchronous_commit=off",
                "--full_page_writes=off");
        // SIGINT does not wait for clients to leave, and unlike SIGKILL it frees the shared memory.
        Launch server = workspace.launch(workspace.command(words), "INT");
        server.awaitLine("ready to accept");
        return server;
    }

    @Override
    void execute(String sql) {
        workspace.run(asOwner(
                Programs.require("psql"),
                "--no-psqlrc",
                "--host=" + workspace.folder(),
                "--port=" + port(),
                "--username=" + USER,
                "--dbname=postgres",
                "--command=" + sql));
    }
}
