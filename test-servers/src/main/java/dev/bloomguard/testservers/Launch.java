package dev.bloomguard.testservers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** One process. Its output goes to a file, so it never blocks on a full pipe and a failure can quote it. */
final class Launch {
    private final String description;
    private final Path log;
    private final String endSignal;
    private final Process process;

    Launch(ProcessBuilder command, Path log, String endSignal) {
        this.description = String.join(" ", command.command());
        this.log = log;
        this.endSignal = endSignal;
        this.process = start(command.redirectErrorStream(true).redirectOutput(log.toFile()));
    }

    Process process() {
        return process;
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** The lines so far, without one that the process is still writing. */
    List<String> lines() {
        boolean alive = isAlive();
        String output = output();
        return (alive ? output.substring(0, output.lastIndexOf('\n') + 1) : output)
                .lines()
                .toList();
    }

    String awaitLine(String text) {
        Wait.until(() -> !isAlive() || findLine(text).isPresent(), () -> "'" + text + "' from " + report());
        return findLine(text)
                .orElseThrow(() -> new IllegalStateException(
                        "Exit code " + process.exitValue() + " before '" + text + "' from " + report()));
    }

    int awaitExit() {
        Wait.until(() -> !isAlive(), () -> "the end of " + report());
        return process.exitValue();
    }

    String awaitSuccess() {
        if (awaitExit() != 0) {
            throw new IllegalStateException("Exit code " + process.exitValue() + " from " + report());
        }
        return output().strip();
    }

    void signal(String name) {
        if (isAlive()) {
            start(new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid()))
                    .onExit()
                    .join();
        }
    }

    /** Sends SIGKILL to the process and its children. Works on an interrupted thread too. */
    void kill() {
        List<ProcessHandle> children = isAlive() ? process.descendants().toList() : List.of();
        process.destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }

    void end() {
        if (!endSignal.equals("KILL")) {
            signal(endSignal);
            process.onExit().completeOnTimeout(process, 20, SECONDS).join();
        }
        kill();
    }

    private Optional<String> findLine(String text) {
        return lines().stream().filter(line -> line.contains(text)).findFirst();
    }

    private String report() {
        return description + "\n" + output();
    }

    private String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Process start(ProcessBuilder command) {
        try {
            return command.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
