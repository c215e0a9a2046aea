package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bloomguard.testservers.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;

class DevToolsTest {

    @Test
    void aRestartGuardsTheReloadedClassesAndEndsTheOldGuard() throws Exception {
        Path watched = Path.of(
                getClass().getProtectionDomain().getCodeSource().getLocation().toURI());
        Path change = watched.resolve("change.txt");
        try (ChildJvm jvm = ChildJvm.start(Restarted.class, List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"))) {
            String first = jvm.awaitLine("start 1 passed");
            Files.writeString(change, first);
            String second = jvm.awaitLine("start 2 passed");

            assertThat(List.of(first, second)).allMatch(line -> line.contains("RestartClassLoader@"));
            assertThat(second.split("@", 2)[1]).isNotEqualTo(first.split("@", 2)[1]);
        } finally {
            Files.deleteIfExists(change);
        }
    }

    /** DevTools runs this anew at each restart, and stays off in a JVM that runs JUnit. */
    public static final class Restarted {

        public static void main(String[] args) {
            List<Thread> earlierGuardThreads = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().contains("bloom-guard"))
                    .toList();
            Shop shop = new Shop(Shop.embedded()
                    .main(Restarted.class)
                    .web(WebApplicationType.SERVLET)
                    .run("--spring.devtools.livereload.enabled=false"));
            int start = Integer.getInteger("starts", 0) + 1;
            System.setProperty("starts", Integer.toString(start));

            shop.products().save(new Product("start-" + start));
            shop.assertRejects();
            shop.assertFinds("start-" + start);
            assertThat(earlierGuardThreads).noneMatch(Thread::isAlive);
            System.out.println("start " + start + " passed in " + Product.class.getClassLoader());
        }

        private Restarted() {}
    }
}
