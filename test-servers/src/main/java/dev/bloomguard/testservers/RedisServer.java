package dev.bloomguard.testservers;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One Redis server, or a server that speaks its protocol. It persists nothing unless configured or told to. */
public final class RedisServer implements AutoCloseable {

    /** Which program serves. */
    public enum Flavor {
        /** The {@code redis-server} on the PATH, which is version 7 on Debian 12. */
        REDIS_7,
        /** Redis 8 from conda-forge, without modules. */
        REDIS_8,
        /** Valkey from conda-forge. */
        VALKEY,
        /** Apache Kvrocks from conda-forge. It has the {@code BF.*} commands, and keeps its data across a restart. */
        KVROCKS;

        private Path program() {
            return switch (this) {
                case REDIS_7 -> Programs.require("redis-server");
                case REDIS_8 -> Programs.requireFromConda("redis-8", "redis-server", "redis-server=8");
                case VALKEY -> Programs.requireFromConda("valkey", "valkey-server", "valkey-server");
                case KVROCKS -> Programs.requireFromConda("kvrocks", "kvrocks", "kvrocks");
            };
        }

        private List<String> config() {
            return this == KVROCKS
                    ? List.of("workers 2", "log-dir stdout")
                    : List.of("save \"\"", "repl-diskless-sync-delay 0");
        }
    }

    private static final String PASSWORD_SETTING = "requirepass ";

    private final Flavor flavor;
    private final List<String> extraConfig;
    private final Workspace workspace;
    private final List<String> command;
    private final String readyText;
    private final int port = Ports.free();
    private volatile Launch server;

    private RedisServer(Flavor flavor, List<String> extraConfig, Workspace workspace, boolean sentinel) {
        this.flavor = flavor;
        this.extraConfig = extraConfig;
        this.workspace = workspace;
        List<String> config = new ArrayList<>(List.of("bind " + Ports.HOST, "port " + port, "dir ."));
        config.addAll(sentinel ? List.of() : flavor.config());
        config.addAll(extraConfig);
        String program = flavor.program().toString();
        String file = workspace.write("server.conf", config).toString();
        if (sentinel) {
            command = List.of(program, file, "--sentinel");
        } else {
            command = flavor == Flavor.KVROCKS ? List.of(program, "-c", file) : List.of(program, file);
        }
        readyText = sentinel ? "+monitor" : "Ready to accept connections";
        server = launch();
    }

    /** Starts {@link Flavor#REDIS_7}. Each argument is one line of redis.conf, such as {@code "maxmemory 8mb"}. */
    public static RedisServer start(String... extraConfig) {
        return start(Flavor.REDIS_7, extraConfig);
    }

    /** Starts the given flavor. Each further argument is one line of its configuration file. */
    public static RedisServer start(Flavor flavor, String... extraConfig) {
        Workspace workspace = new Workspace("redis");
        return workspace.closeOnFailure(() -> new RedisServer(flavor, List.of(extraConfig), workspace, false));
    }

    static RedisServer startSentinel(String... config) {
        Workspace workspace = new Workspace("sentinel");
        return workspace.closeOnFailure(() -> new RedisServer(Flavor.REDIS_7, List.of(config), workspace, true));
    }

    /** Starts a replica of this server and waits for its first synchronization. The caller closes it. */
    public RedisServer startReplica() {
        RedisServer replica = start(flavor, "slaveof " + Ports.HOST + " " + port);
        return replica.workspace.closeOnFailure(() -> {
            replica.awaitReply("master_link_status:up", "INFO", "replication");
            return replica;
        });
    }

    /** Returns {@code redis://127.0.0.1:port}. */
    public String address() {
        return "redis://" + Ports.HOST + ":" + port;
    }

    /** Returns the port, which a restart keeps. */
    public int port() {
        return port;
    }

    /**
     * Sends one command, a word to an argument, and returns the reply or error as text: an array has an element on each
     * line, and nil is empty. Logs in with the password of a {@code requirepass} line given at the start.
     */
    public String cli(String... words) {
        List<String> call = new ArrayList<>(
                List.of(Programs.require("redis-cli").toString(), "-h", Ports.HOST, "-p", Integer.toString(port)));
        for (String line : extraConfig) {
            if (line.startsWith(PASSWORD_SETTING)) {
                call.addAll(List.of("--no-auth-warning", "-a", line.substring(PASSWORD_SETTING.length())));
            }
        }
        call.addAll(List.of(words));
        return workspace.run(call);
    }

    /** Suspends the process with SIGSTOP: connections stay open and nothing answers. */
    public void freeze() {
        server.signal("STOP");
    }

    /** Resumes the process with SIGCONT. */
    public void thaw() {
        server.signal("CONT");
    }

    /** Ends the process with SIGKILL. */
    public void kill() {
        server.kill();
    }

    /** Kills the process if it runs and starts it on the same port. It loads the last snapshot, if there is one. */
    public synchronized void restart() {
        kill();
        server = launch();
    }

    @Override
    public void close() {
        workspace.close();
    }

    void awaitReply(String text, String... words) {
        Wait.until(
                () -> cli(words).contains(text),
                () -> "'%s' in the reply to %s from %s".formatted(text, String.join(" ", words), address()));
    }

    private Launch launch() {
        Launch launch = workspace.launch(workspace.command(command), "KILL");
        launch.awaitLine(readyText);
        return launch;
    }
}
