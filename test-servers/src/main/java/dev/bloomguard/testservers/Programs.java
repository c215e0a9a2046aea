package dev.bloomguard.testservers;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Finds the programs that tests run. A missing one skips the test, or fails it when {@code CI=true}. */
public final class Programs {
    private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

    private Programs() {}

    /** Finds a program such as {@code chromium} or {@code chromedriver} on the PATH or where Debian puts it. */
    public static Path require(String name) {
        return searchPath().stream()
                .map(folder -> folder.resolve(name).toAbsolutePath())
                .filter(Programs::isProgram)
                .findFirst()
                .orElseGet(() -> missing(name, "Install the Debian package " + debianPackage(name)));
    }

    /** Finds a program that {@code scripts/test} installed from conda-forge into its own prefix in the cache folder. */
    static Path requireFromConda(String prefix, String name, String condaPackage) {
        Path home = cacheFolder().resolve(prefix);
        Path program = home.resolve("bin").resolve(name);
        if (isProgram(program)) {
            return program;
        }
        String command = "micromamba create -p %s -c conda-forge --override-channels %s".formatted(home, condaPackage);
        return missing(condaPackage + " from conda-forge", "Run `" + command + "`");
    }

    private static Path missing(String program, String remedy) {
        String message = program + " is not installed. " + remedy + ", or run scripts/test.";
        if (Boolean.parseBoolean(System.getenv("CI"))) {
            throw new IllegalStateException(message + " No test is skipped while CI=true.");
        }
        if (REPORTED.add(program)) {
            System.err.println("SKIPPING TESTS: " + message);
        }
        return Assumptions.abort(message);
    }

    private static String debianPackage(String name) {
        return switch (name) {
            case "postgres", "initdb", "psql" -> "postgresql";
            case "mariadbd", "mariadb", "mariadb-install-db" -> "mariadb-server";
            case "redis-cli" -> "redis-server";
            case "chromedriver" -> "chromium-driver";
            case "promtool" -> "prometheus";
            case "setpriv" -> "util-linux";
            default -> name;
        };
    }

    private static boolean isProgram(Path path) {
        return Files.isRegularFile(path) && Files.isExecutable(path);
    }

    private static Path cacheFolder() {
        return variable("XDG_CACHE_HOME")
                .map(Path::of)
                .orElseGet(() -> Path.of(variable("HOME").orElse(System.getProperty("user.home")), ".cache"))
                .resolve("bloom-guard");
    }

    private static List<Path> searchPath() {
        List<Path> folders = new ArrayList<>();
        variable("PATH").stream()
                .flatMap(path -> Stream.of(path.split(File.pathSeparator)))
                .map(Path::of)
                .forEach(folders::add);
        folders.add(Path.of("/usr/sbin"));
        Path postgresVersions = Path.of("/usr/lib/postgresql");
        if (Files.isDirectory(postgresVersions)) {
            try (Stream<Path> versions = Files.list(postgresVersions)) {
                versions.sorted(Comparator.reverseOrder()).forEach(version -> folders.add(version.resolve("bin")));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return folders;
    }

    private static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
    }
}
