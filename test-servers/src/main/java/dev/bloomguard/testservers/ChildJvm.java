package dev.bloomguard.testservers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A main class running in a JVM of its own, on this JVM's classpath and in its working directory. */
public final class ChildJvm implements AutoCloseable {
    private final Workspace workspace;
    private final Launch launch;

    private ChildJvm(Workspace workspace, Launch launch) {
        this.workspace = workspace;
        this.launch = launch;
    }

    /** Starts the class with no JVM options. */
    public static ChildJvm start(Class<?> mainClass, String... args) {
        return start(mainClass, List.of(), args);
    }

    /** Starts the class with JVM options such as {@code -Xmx64m}. */
    public static ChildJvm start(Class<?> mainClass, List<String> jvmOptions, String... args) {
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.add("-Dfile.encoding=UTF-8");
        words.addAll(jvmOptions);
        words.add(mainClass.getName());
        words.addAll(List.of(args));
        ProcessBuilder command = new ProcessBuilder(words);
        // As a variable, the classpath stays out of failure messages.
        command.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Workspace workspace = new Workspace("jvm");
        return workspace.closeOnFailure(() -> new ChildJvm(workspace, workspace.launch(command, "KILL")));
    }

    /** Returns the lines printed so far on standard output and standard error. Call it before {@link #close()}. */
    public List<String> lines() {
        return launch.lines();
    }

    /** Waits for the first line that contains the text. Fails, quoting the output, if the JVM ends without one. */
    public String awaitLine(String text) {
        return launch.awaitLine(text);
    }

    /** Waits for the JVM to end and returns its exit code. */
    public int awaitExit() {
        return launch.awaitExit();
    }

    /** Writes one line to standard input. */
    public void send(String line) {
        try {
            stdin().write((line + "\n").getBytes(UTF_8));
            stdin().flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns standard input; close it to signal its end. */
    public OutputStream stdin() {
        return launch.process().getOutputStream();
    }

    /** Tells whether the JVM still runs. */
    public boolean isAlive() {
        return launch.isAlive();
    }

    /** Ends the JVM with SIGKILL, so that no shutdown hook runs. Its output stays readable. */
    public void kill() {
        launch.kill();
    }

    @Override
    public void close() {
        workspace.close();
    }
}
