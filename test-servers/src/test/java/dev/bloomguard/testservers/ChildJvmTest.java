package dev.bloomguard.testservers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChildJvmTest {

    @Test
    void passesOptionsArgumentsAndInput() {
        try (ChildJvm child = ChildJvm.start(Echo.class, List.of("-Dgreeting=hello"), "world")) {
            child.send("名前");
            assertThat(child.awaitExit()).isEqualTo(3);
            assertThat(child.lines()).endsWith("hello world", "名前");
        }
    }

    @Test
    void killedJvmLeavesItsOutput() {
        try (ChildJvm child = ChildJvm.start(Echo.class, "world")) {
            child.awaitLine("world");
            child.kill();
            assertThat(child.awaitExit()).isEqualTo(128 + 9);
            assertThatThrownBy(() -> child.awaitLine("never printed")).hasMessageContaining("null world");
        }
    }

    @Test
    void exitRemovesAServerLeftOpen(@TempDir Path temp) {
        Programs.require("redis-server");
        try (ChildJvm child = ChildJvm.start(LeavesRedisOpen.class, List.of("-Djava.io.tmpdir=" + temp))) {
            long pid = Long.parseLong(child.awaitLine("process_id:").substring("process_id:".length()));
            assertThat(child.awaitExit()).isZero();
            assertThat(ProcessHandle.of(pid)).isEmpty();
            assertThat(temp).isEmptyDirectory();
        }
    }

    static final class Echo {
        public static void main(String[] args) throws IOException {
            System.out.println(System.getProperty("greeting") + " " + args[0]);
            System.out.println(new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine());
            System.exit(3);
        }
    }

    static final class LeavesRedisOpen {
        public static void main(String[] args) {
            System.out.println(RedisServer.start().cli("INFO", "server"));
        }
    }
}
