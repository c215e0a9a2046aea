package dev.bloomguard.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.bloomguard.spring.TestApp.Rows;
import dev.bloomguard.spring.woven.Woven;
import dev.bloomguard.testservers.ChildJvm;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.aspectj.tools.ajc.Main;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.util.FileSystemUtils;

/** Weaves {@link Woven} with the real weaver. In this JVM nothing is woven. */
class WeavingTest {

    private static final String CLASSPATH = System.getProperty("java.class.path");
    private static final String QUICK_START = "-XX:TieredStopAtLevel=1";

    @TempDir
    Path work;

    @TestFactory
    Stream<DynamicTest> atLoadTime() throws Exception {
        return scenarios(run(WovenScenarios.class, withAgent("")));
    }

    @TestFactory
    Stream<DynamicTest> atCompileTime() throws Exception {
        return scenarios(run(WovenScenarios.class, compiledWith(jar("spring-aspects"), "target/classes")));
    }

    /** Every annotated method here is transactional, so it is woven even without our aspects. */
    static class StoreAlone {

        public static void main(String[] args) {
            aspectj(Woven.Store.class).start().close();
        }
    }

    @Test
    void weavingByOtherAspectsAloneFailsTheStartUp() throws Exception {
        String complaint = "Woven$Store is not woven with bloom-guard's aspects";

        assertThat(run(StoreAlone.class, compiledWith(jar("spring-aspects")))).contains(complaint);
        assertThat(run(StoreAlone.class, withAgent("<aspects><exclude within='dev.bloomguard..*'/></aspects>")))
                .contains(complaint);
    }

    @Test
    void beanThatIsNotWovenFailsTheStartUp() {
        assertThatThrownBy(aspectj(Woven.Store.class)::start)
                .hasStackTraceContaining("Woven$Store is not woven with bloom-guard's aspects. Start the JVM with"
                        + " -javaagent:aspectjweaver.jar");
    }

    @AutoConfigurationPackage(basePackageClasses = Woven.class)
    static class ApplicationPackage {}

    @Test
    void classThatIsNeitherABeanNorWovenFailsTheStartUp() {
        assertThatThrownBy(aspectj(ApplicationPackage.class)::start)
                .hasMessageContaining("is not woven with bloom-guard's aspects");
    }

    @Test
    void applicationThatNeedsNoWeaverStarts() {
        try (var app = aspectj().start()) {
            assertThat(TestApp.guard(app, "users").mightExist(9)).isFalse();
        }
    }

    static class StaticLookup {

        @BloomGuarded("users")
        static String find(long id) {
            return "found";
        }
    }

    static class FinalFinder implements DataAccessTest.Finder<Long> {

        @Override
        public final List<String> names(Long id) {
            return List.of();
        }
    }

    @Test
    void methodsThatNeitherWeaverNorProxyCanServeFailTheStartUp() {
        assertThatThrownBy(aspectj(StaticLookup.class)::start).hasStackTraceContaining("The method is static");
        assertThatThrownBy(aspectj(FinalFinder.class)::start)
                .hasStackTraceContaining("the weaver sees only an annotation on a class's own method");
    }

    private static TestApp aspectj(Class<?>... beans) {
        return TestApp.of(beans).users(new Rows(1L)).set("bloom-guard.advice-mode=aspectj");
    }

    private List<String> withAgent(String more) throws Exception {
        Path root = work.resolve("agent");
        Files.writeString(
                Files.createDirectories(root.resolve("META-INF")).resolve("aop.xml"),
                "<aspectj><weaver><include within='dev.bloomguard.spring.woven..*'/></weaver>" + more + "</aspectj>");
        return List.of("-javaagent:" + jar("aspectjweaver"), "-cp", root + File.pathSeparator + CLASSPATH);
    }

    private List<String> compiledWith(String... aspects) throws Exception {
        String folder = Woven.class.getPackageName().replace('.', '/');
        Path plain = work.resolve("plain");
        Path woven = work.resolve("woven");
        FileSystemUtils.copyRecursively(Path.of("target/test-classes", folder), plain.resolve(folder));
        String[] options = {
            "-17", "-Xlint:ignore",
            "-classpath", CLASSPATH,
            "-aspectpath", String.join(File.pathSeparator, aspects),
            "-inpath", plain.toString(),
            "-d", woven.toString()
        };
        List<String> problems = new ArrayList<>();
        Main.bareMain(options, false, problems, problems, problems, new ArrayList<>(), new ArrayList<>());
        // Its runtime classes come from aspectjweaver here.
        problems.removeIf(problem -> problem.contains("couldn't find aspectjrt.jar"));
        assertThat(problems).isEmpty();
        return List.of("-cp", woven + File.pathSeparator + CLASSPATH);
    }

    private static String jar(String artifact) {
        return Arrays.stream(CLASSPATH.split(File.pathSeparator, -1))
                .filter(entry -> Path.of(entry).getFileName().toString().startsWith(artifact + "-"))
                .findFirst()
                .orElseThrow();
    }

    private static String run(Class<?> main, List<String> options) {
        try (ChildJvm jvm = ChildJvm.start(
                main, Stream.concat(Stream.of(QUICK_START), options.stream()).toList())) {
            jvm.awaitExit();
            return String.join("\n", jvm.lines());
        }
    }

    private static Stream<DynamicTest> scenarios(String output) {
        return Stream.concat(
                WovenScenarios.all()
                        .map(scenario -> dynamicTest(
                                scenario.getName(), () -> assertThat(output).contains("passed " + scenario.getName()))),
                Stream.of(dynamicTest(
                        "skippedAdditionsAreLogged",
                        () -> assertThat(output)
                                .contains(
                                        "@BloomAdd on Stranger.add names a guard that no open application context has")
                                .contains("@BloomAdd on Directory.addInherited(long): The weaver does not see"))));
    }
}
