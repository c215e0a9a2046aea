package dev.bloomguard.testservers;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A MariaDB server whose default collation is {@code utf8mb4_general_ci}. */
public final class MariaDb extends DatabaseServer {
    private static final String SMALL_REDO_LOG = "--innodb-log-file-size=32M";
    private static final String NO_SYNC = "--debug-no-sync";

    private static @Nullable MariaDb sharedServer;

    private final List<String> options;

    private MariaDb(boolean shared, String... options) {
        super("mariadb", shared);
        this.options = List.of(options);
    }

    /** Returns this JVM's one shared server, which starts on first use. */
    public static synchronized MariaDb shared() {
        if (sharedServer == null) {
            MariaDb server = new MariaDb(true);
            server.boot();
            sharedServer = server;
        }
        return sharedServer;
    }

    /** Starts a private server, which a test may stop and restart. Options of {@code mariadbd} override those set here. */
    public static MariaDb start(String... options) {
        MariaDb server = new MariaDb(false, options);
        server.boot();
        return server;
    }

    /** Returns the same database with a {@code jdbc:mysql:} URL, for MySQL's driver. */
    public static Database forMySqlDriver(Database database) {
        String url = database.url().replace("jdbc:mariadb:", "jdbc:mysql:");
        return new Database(url, database.user(), database.password());
    }

    @Override
    void install() {
        // Found first, so that a machine with only the client tools skips the test.
        Programs.require("mariadbd");
        Path createUser = workspace.write(
                "user.sql",
                List.of(
                        "FLUSH PRIVILEGES;",
                        "GRANT ALL ON *.* TO %s IDENTIFIED BY '%s' WITH GRANT OPTION;".formatted(USER, password)));
        // The server may run as another user; the folder keeps everyone else out.
        createUser.toFile().setReadable(true, false);
        workspace.run(asOwner(
                Programs.require("mariadb-install-db"),
                "--no-defaults",
                "--datadir=" + file("data"),
                "--tmpdir=" + workspace.folder(),
                "--extra-file=" + createUser,
                "--skip-test-db",
                "--skip-name-resolve",
                "--innodb-flush-log-at-trx-commit=0",
                SMALL_REDO_LOG,
                NO_SYNC));
    }

    @Override
    Launch launch() {
        List<String> words = asOwner(
                Programs.require("mariadbd"),
                "--no-defaults",
                "--datadir=" + file("data"),
                "--tmpdir=" + workspace.folder(),
                "--socket=" + file("socket"),
                "--bind-address=" + Ports.HOST,
                "--port=" + port(),
                "--skip-name-resolve",
                "--max-connections=300",
                "--character-set-server=utf8mb4",
                "--collation-server=utf8mb4_general_ci",
                "--innodb-flush-log-at-trx-commit=0",
                "--innodb-doublewrite=0",
                SMALL_REDO_LOG,
                NO_SYNC);
        words.addAll(options);
        Launch server = workspace.launch(workspace.command(words), "TERM");
        server.awaitLine("ready for connections");
        return server;
    }

    @Override
    void execute(String sql) {
        workspace.run(asOwner(
                Programs.require("mariadb"),
                "--no-defaults",
                "--socket=" + file("socket"),
                "--user=" + USER,
                "--password=" + password,
                "--execute=" + sql));
    }

    private Path file(String name) {
        return workspace.folder().resolve(name);
    }
}
