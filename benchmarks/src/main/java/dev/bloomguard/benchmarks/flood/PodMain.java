package dev.bloomguard.benchmarks.flood;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.benchmarks.report.Progress;
import dev.bloomguard.benchmarks.setup.Callers;
import dev.bloomguard.benchmarks.setup.Defence;
import dev.bloomguard.benchmarks.setup.HandWrittenGuard;
import dev.bloomguard.sample.SampleApplication;
import dev.bloomguard.sample.catalogue.ProductRepository;
import dev.bloomguard.spring.BloomGuards;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Runs the sample with one defence after another, so that each finds most of its code compiled. A line of input is a
 * number and a command, and its answer is a line that begins with that number.
 */
final class PodMain {

    private static final int REDISSON_ATTEMPTS = 200;

    private Defence defence = Defence.NO_GUARD;
    private @Nullable ConfigurableApplicationContext sample;
    private @Nullable HandWrittenGuard handWritten;

    private PodMain() {}

    public static void main(String[] args) {
        PodMain pod = new PodMain();
        new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(line -> {
            List<String> words = List.of(line.split(" "));
            try {
                System.out.println(answerTo(words.get(0)) + pod.run(words.get(1), words.subList(2, words.size())));
            } catch (RuntimeException failure) {
                failure.printStackTrace(System.out);
                System.out.println(answerTo(words.get(0)) + Progress.FAILED);
            }
        });
    }

    static String answerTo(Object number) {
        return "Answer " + number + ": ";
    }

    private long run(String command, List<String> arguments) {
        switch (command) {
            case "start" -> {
                return start(Defence.valueOf(arguments.get(0)), arguments.subList(1, arguments.size()));
            }
            case "compiling" -> {
                return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
            }
            case "recover" -> recover();
            case "stop" -> stop();
            default -> throw new IllegalArgumentException("There is no command '" + command + "'.");
        }
        return 0;
    }

    /** Returns the port. */
    private int start(Defence next, List<String> arguments) {
        defence = next;
        ConfigurableApplicationContext started =
                SpringApplication.run(SampleApplication.class, arguments.toArray(String[]::new));
        sample = started;
        defence.awaitGuards(started);
        Environment settings = started.getEnvironment();
        Supplier<List<String>> skus =
                () -> started.getBean(JdbcTemplate.class).queryForList("select sku from product", String.class);
        handWritten = switch (defence) {
            case GUAVA -> HandWrittenGuard.overGuava(skus.get());
            case REDISSON -> HandWrittenGuard.overRedisson(settings.getRequiredProperty("sample.redis"), skus);
            default -> null;
        };
        if (handWritten != null) {
            ((Advised) started.getBean(ProductRepository.class)).addAdvice(0, handWritten);
        }
        return settings.getRequiredProperty("local.server.port", Integer.class);
    }

    /** Returns when the defence has got over the last situation. */
    private void recover() {
        if (defence.isOurs()) {
            BloomGuard guard = requireNonNull(sample).getBean(BloomGuards.class).get("product-sku");
            while (guard.status().careful()) {
                guard.trustAgain().join();
            }
            defence.awaitGuards(requireNonNull(sample));
        }
        for (int attempt = 1; handWritten != null; attempt++) {
            try {
                if (handWritten.filter().test("SKU-1")) {
                    return;
                }
                throw new IllegalStateException("The hand-written filter has lost its keys.");
            } catch (RuntimeException notConnectedYet) {
                if (attempt == REDISSON_ATTEMPTS) {
                    throw notConnectedYet;
                }
                Callers.sleep(Duration.ofMillis(50));
            }
        }
    }

    private void stop() {
        if (sample != null) {
            sample.close();
        }
        if (handWritten != null) {
            handWritten.close();
        }
        sample = null;
        handWritten = null;
    }
}
