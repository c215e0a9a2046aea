package dev.bloomguard.benchmarks.flood;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.sample.SampleApplication;
import dev.bloomguard.sample.catalogue.ProductRepository;
import dev.bloomguard.spring.BloomGuards;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.aop.framework.Advised;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;

/** Runs the sample with a defence. At each line of input its guard forgets the last situation, and it echoes the line. */
final class PodMain {

    static final String READY = "Ready on port ";

    private PodMain() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        ApplicationContext sample = SpringApplication.run(SampleApplication.class, args);
        Environment settings = sample.getEnvironment();
        String handWritten = settings.getProperty("hand-written");
        if (handWritten != null) {
            Supplier<List<String>> skus =
                    () -> sample.getBean(JdbcTemplate.class).queryForList("select sku from product", String.class);
            HandWrittenGuard advice = handWritten.equals("guava")
                    ? HandWrittenGuard.overGuava(skus.get())
                    : HandWrittenGuard.overRedisson(settings.getRequiredProperty("sample.redis"), skus);
            ((Advised) sample.getBean(ProductRepository.class)).addAdvice(0, advice);
        }
        System.out.println(READY + settings.getProperty("local.server.port"));

        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            if (settings.getProperty("bloom-guard.enabled", Boolean.class, true)) {
                recover(sample.getBean(BloomGuards.class).get("product-sku"));
            }
            System.out.println(line);
        }
    }

    private static void recover(BloomGuard guard) throws InterruptedException {
        while (guard.status().careful()) {
            guard.trustAgain().join();
        }
        // A doubt that outlasts this wait comes from the flood itself, and so belongs to the measurement.
        for (int tenths = 0; tenths < 150 && !guard.status().rejecting(); tenths++) {
            Thread.sleep(100);
        }
    }
}
