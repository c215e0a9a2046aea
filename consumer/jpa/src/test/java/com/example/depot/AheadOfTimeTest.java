package com.example.depot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.bloomguard.testservers.ChildJvm;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;
import org.springframework.boot.SpringBootVersion;

/** Spring Data 4 implements query methods in generated code, which must not pass for a custom implementation. */
class AheadOfTimeTest {

    private static final String QUICK_START = "-XX:TieredStopAtLevel=1";
    // DevTools is on this module's classpath, and its class loader would part the generated code from its package.
    private static final String NO_RESTART = "-Dspring.devtools.restart.enabled=false";

    @Test
    void generatedRepositoriesAreGuardedUnlessTheyRunANamedQuery(@TempDir Path work) throws Exception {
        assumeFalse(SpringBootVersion.getVersion().startsWith("3."));
        Path sources = work.resolve("sources");
        Path classes = Files.createDirectory(work.resolve("classes"));
        String classpath = classes + File.pathSeparator + System.getProperty("java.class.path");
        try (ChildJvm processor = ChildJvm.start(
                SpringApplicationAotProcessor.class,
                List.of(QUICK_START),
                Depot.class.getName(),
                sources.toString(),
                work.resolve("resources").toString(),
                classes.toString(),
                "test",
                "app")) {
            assertThat(processor.awaitExit()).as(() -> output(processor)).isZero();
        }
        try (Stream<Path> files = Files.walk(sources)) {
            List<String> generated =
                    files.filter(Files::isRegularFile).map(Path::toString).toList();
            assertThat(generated).anyMatch(name -> name.contains("AotRepository"));
            String[] options = Stream.concat(
                            Stream.of("-proc:none", "-parameters", "-cp", classpath, "-d", classes.toString()),
                            generated.stream())
                    .toArray(String[]::new);
            assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options))
                    .isZero();
        }

        assertThat(run(classpath)).contains("answers: [true, true, true, false, 1]");

        Files.writeString(
                classes.resolve("depot-queries.properties"), "Crate.findBySku=select c from Crate c where c.id = ?1");
        assertThat(run(classpath)).contains("Crates.findBySku(String)", "named query");
    }

    private static String run(String classpath) throws Exception {
        List<String> options = List.of(QUICK_START, NO_RESTART, "-Dspring.aot.enabled=true", "-cp", classpath);
        try (ChildJvm application = ChildJvm.start(Depot.class, options)) {
            application.awaitExit();
            return output(application);
        }
    }

    private static String output(ChildJvm jvm) {
        return String.join("\n", jvm.lines());
    }
}
