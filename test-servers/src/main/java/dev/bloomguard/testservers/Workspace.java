package dev.bloomguard.testservers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A temporary folder and the processes that work in it. Closing it, or the JVM's exit, removes both. */
final class Workspace implements AutoCloseable {
    private static final Set<Workspace> OPEN = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.forEach(Workspace::close), "test-servers-exit"));
    }

    private final Path folder;
    private final List<Launch> launches = new ArrayList<>();
    private int launchCount;
    private boolean closed;

    Workspace(String name) {
        try {
            folder = Files.createTempDirectory("bloom-guard-" + name + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        OPEN.add(this);
    }

    Path folder() {
        return folder;
    }

    Path write(String name, List<String> lines) {
        try {
            return Files.write(folder.resolve(name), lines);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * If the tests run as root, gives the folder to nobody and returns the words that run a command as that user. Unlike
     * su, setpriv keeps the process id, so signals reach the server.
     */
    List<String> leaveRoot() {
        try {
            if (!Files.getAttribute(folder, "unix:uid").equals(0)) {
                return List.of();
            }
            String setpriv = Programs.require("setpriv").toString();
            Files.setAttribute(folder, "unix:uid", 65534);
            return List.of(setpriv, "--reuid=65534", "--regid=65534", "--clear-groups");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a process that {@link #close()} ends with the given signal. */
    synchronized Launch launch(ProcessBuilder command, String endSignal) {
        if (closed) {
            throw new IllegalStateException("Already closed: " + folder);
        }
        launches.removeIf(earlier -> !earlier.isAlive());
        Launch launch = new Launch(command, folder.resolve("output-" + ++launchCount + ".log"), endSignal);
        launches.add(launch);
        return launch;
    }

    ProcessBuilder command(List<String> words) {
        return new ProcessBuilder(words).directory(folder.toFile());
    }

    /** Runs a command to its successful end and returns what it printed. */
    String run(List<String> words) {
        return launch(command(words), "KILL").awaitSuccess();
    }

    /** Runs a server's start-up, and leaves nothing behind if it fails. */
    <T> T closeOnFailure(Supplier<T> startUp) {
        try {
            return startUp.get();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        launches.forEach(Launch::end);
        try (Stream<Path> paths = Files.walk(folder)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        OPEN.remove(this);
    }
}
