package dev.bloomguard.spring.internal.aot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import dev.bloomguard.KeySource;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.BloomAdd;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.processed.ProcessedApplication;
import dev.bloomguard.testservers.ChildJvm;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.SpringApplicationAotProcessor;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.data.repository.query.parser.Part;

class AheadOfTimeTest {

    record Region(String code) {}

    record Seat(Region region, int number) {}

    record Receipt(long id) {}

    static class Customer {
        public long id;
    }

    static class Order {

        private final Customer customer = new Customer();

        public Customer getCustomer() {
            return customer;
        }
    }

    static class Filter {
        Page page;
    }

    static class Page {
        int number;
    }

    static class Unread {

        public String getName() {
            return "";
        }
    }

    static class Slugs {

        public String of(Object text) {
            return text.toString();
        }
    }

    @SuppressWarnings("serial")
    static class Missing extends RuntimeException {}

    interface Lookups<K> {

        @BloomGuarded(value = "users", key = "#order.customer.id", orThrow = Missing.class)
        Unread byOrder(Order order);

        @BloomGuarded("seats")
        List<String> byKeys(List<K> keys);

        @BloomGuarded(value = "users", key = "@slugs.of(#name)", rememberMisses = "1m")
        String byName(String name, Filter filter);

        @BloomAdd(value = "users", key = "#result.![id]")
        Optional<List<Receipt>> pay();
    }

    interface SeatLookups extends Lookups<Seat> {}

    static class Numbers implements KeySource {

        @Override
        public void forEach(Consumer<Object> sink) {}

        @Override
        public KeyFormat keyFormat() {
            return KeyFormat.number();
        }
    }

    @Test
    void hintsCoverWhatPlansReadFromTheApplication() throws Exception {
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        beans.registerBeanDefinition("lookups", new RootBeanDefinition(SeatLookups.class));
        beans.registerBeanDefinition("numbers", new RootBeanDefinition(Numbers.class));
        beans.registerBeanDefinition("slugs", new RootBeanDefinition(Slugs.class));
        RuntimeHints hints = new RuntimeHints();

        BeanHints.register(hints.reflection(), beans);

        assertThat(hints)
                .matches(reflection().onMethod(Lookups.class, "byOrder").invoke())
                .matches(reflection().onMethod(Order.class, "getCustomer").invoke())
                .matches(reflection().onField(Customer.class, "id"))
                .matches(reflection()
                        .onConstructor(Missing.class.getDeclaredConstructor())
                        .invoke())
                .matches(reflection().onMethod(Seat.class, "number").invoke())
                .matches(reflection().onMethod(Region.class, "code").invoke())
                .matches(reflection().onMethod(Receipt.class, "id").invoke())
                .matches(reflection().onMethod(Slugs.class, "of").invoke())
                .matches(reflection().onField(Page.class, "number"))
                .matches(reflection().onMethod(Numbers.class, "keyFormat"))
                .matches(reflection().onType(Unread.class).negate());
    }

    @Test
    void hintsCoverTheScriptsAndWhatTheLibraryCallsByName() throws Exception {
        RuntimeHints hints = new RuntimeHints();

        new LibraryHints().registerHints(hints, getClass().getClassLoader());

        Resource[] scripts =
                new PathMatchingResourcePatternResolver().getResources("classpath*:dev/bloomguard/**/*.lua");
        assertThat(scripts).isNotEmpty();
        for (Resource script : scripts) {
            String url = script.getURL().toString();
            assertThat(hints).matches(resource().forResource(url.substring(url.lastIndexOf("dev/bloomguard/"))));
        }
        assertThat(hints)
                .matches(reflection().onMethod(KeySource.class, "keyFormat"))
                .matches(reflection().onMethod(Part.class, "getProperty").invoke());
    }

    @Test
    void processedApplicationStartsFromItsGeneratedCodeAndRejects(@TempDir Path work) throws Exception {
        String sources = work.resolve("sources").toString();
        String classes = Files.createDirectory(work.resolve("classes")).toString();
        String classpath = classes + File.pathSeparator + System.getProperty("java.class.path");
        String application = ProcessedApplication.class.getName();
        String quickStart = "-XX:TieredStopAtLevel=1";

        try (ChildJvm processor = ChildJvm.start(
                SpringApplicationAotProcessor.class,
                List.of(quickStart),
                application,
                sources,
                work.resolve("resources").toString(),
                classes,
                "test",
                "app")) {
            assertThat(processor.awaitExit())
                    .as(() -> String.join("\n", processor.lines()))
                    .isZero();
        }
        assertThat(work.resolve("resources/META-INF/native-image/test/app/reflect-config.json"))
                .content()
                .contains(ProcessedApplication.Request.class.getName(), KeySource.class.getName());
        try (Stream<Path> files = Files.walk(Path.of(sources))) {
            String[] options = Stream.concat(
                            Stream.of("-proc:none", "-parameters", "-cp", classpath, "-d", classes),
                            files.filter(Files::isRegularFile).map(Path::toString))
                    .toArray(String[]::new);
            assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options))
                    .isZero();
        }

        try (ChildJvm started = ChildJvm.start(
                ProcessedApplication.class, List.of(quickStart, "-Dspring.aot.enabled=true", "-cp", classpath))) {
            assertThat(started.awaitLine("answers")).isEqualTo("generated: true, answers: [true, false, true]");
        }
    }
}
