package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.KeySource;
import dev.bloomguard.spring.autoconfigure.BloomGuardAutoConfiguration;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;

class OptionalLibrariesTest {

    private static final Pattern REQUIRED = Pattern.compile(
            "(test-)?classes|(bloom-guard-core|hash4j|caffeine|jspecify"
                    + "|micrometer-(observation|commons)|spring-(aop|beans|boot|boot-autoconfigure|context|core|expression|jcl))-\\d.*");

    /** Runs in a JVM of its own. */
    @ImportAutoConfiguration(BloomGuardAutoConfiguration.class)
    static class Application {

        @Bean
        KeySource rows() {
            return sink -> sink.accept(1);
        }

        @BloomGuarded(value = "users", rememberMisses = "1m")
        public List<Long> find(long id) {
            return id == 1 ? List.of() : List.of(id);
        }

        @BloomAdd(value = "users", key = "#result")
        public long insert() {
            return 2;
        }

        public static void main(String[] arguments) {
            try (var context = SpringApplication.run(Application.class, arguments)) {
                Application users = context.getBean(Application.class);
                users.insert();
                System.out.println("found " + users.find(1) + users.find(2) + users.find(3));
            }
        }
    }

    @Test
    @Timeout(120)
    void runsOnSpringBootAlone() throws Exception {
        String classPath = Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> REQUIRED.matcher(new File(entry).getName()).matches())
                .collect(Collectors.joining(File.pathSeparator));
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        classPath,
                        Application.class.getName(),
                        "--bloom-guard.sharing=none",
                        "--bloom-guard.guards.users.key-source=rows",
                        "--bloom-guard.guards.users.error-rate=1e-9",
                        "--bloom-guard.guards.users.audit.one-in=0")
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(jvm.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                    .contains("found [][2][]");
        } finally {
            jvm.destroyForcibly();
        }
    }
}
