package dev.bloomguard.testservers;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A pooler in transaction mode in front of one PostgreSQL database. All its clients share one server connection. */
public final class PgBouncer implements AutoCloseable {
    private final Workspace workspace = new Workspace("pgbouncer");
    private final int port = Ports.free();
    private final Database target;

    private PgBouncer(Database target) {
        this.target = target;
    }

    public static PgBouncer before(Database target) {
        PgBouncer pooler = new PgBouncer(target);
        pooler.workspace.closeOnFailure(pooler::launch);
        return pooler;
    }

    /** The database as seen through the pooler. The URL switches named prepared statements off, as this mode requires. */
    public Database database() {
        return new Database(
                "jdbc:postgresql://" + Ports.HOST + ":" + port + "/pooled?prepareThreshold=0",
                target.user(),
                target.password());
    }

    @Override
    public void close() {
        workspace.close();
    }

    private Launch launch() {
        Path program = Programs.require("pgbouncer");
        List<String> command = new ArrayList<>(workspace.leaveRoot());
        URI server = URI.create(target.url().substring("jdbc:".length()));
        Path users = workspace.write("users", List.of("\"%s\" \"%s\"".formatted(target.user(), target.password())));
        Path settings = workspace.write(
                "pgbouncer.ini",
                List.of(
                        "[databases]",
                        "pooled = host=%s port=%d dbname=%s"
                                .formatted(
                                        server.getHost(),
                                        server.getPort(),
                                        server.getPath().substring(1)),
                        "[pgbouncer]",
                        "listen_addr = " + Ports.HOST,
                        "listen_port = " + port,
                        "unix_socket_dir =",
                        "auth_type = scram-sha-256",
                        "auth_file = " + users,
                        "pool_mode = transaction",
                        "default_pool_size = 1",
                        "ignore_startup_parameters = extra_float_digits"));
        // The pooler may run as another user; the folder keeps everyone else out.
        users.toFile().setReadable(true, false);
        settings.toFile().setReadable(true, false);
        command.addAll(List.of(program.toString(), settings.toString()));
        Launch pooler = workspace.launch(workspace.command(command), "KILL");
        pooler.awaitLine("process up");
        return pooler;
    }
}
