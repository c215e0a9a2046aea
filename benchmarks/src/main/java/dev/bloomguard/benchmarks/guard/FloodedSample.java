package dev.bloomguard.benchmarks.guard;

import dev.bloomguard.sample.SampleApplication;
import dev.bloomguard.sample.catalogue.ProductRepository;
import java.util.Optional;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInterceptor;
import org.redisson.api.RBloomFilter;
import org.springframework.aop.framework.Advised;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

/** The sample, in a JVM of its own. Given {@code --hand-written=<Redis address>}, Redisson's filter guards it. */
final class FloodedSample {

    static final int PRODUCTS = 1_000_000;
    static final String READY = "Ready on port ";

    private FloodedSample() {}

    public static void main(String[] args) {
        ConfigurableApplicationContext context = SpringApplication.run(SampleApplication.class, args);
        String redis = context.getEnvironment().getProperty("hand-written");
        if (redis != null) {
            RBloomFilter<Object> filter = Redis.filterOf(
                    Redis.connect(redis),
                    IntStream.rangeClosed(1, PRODUCTS)
                            .<Object>mapToObj(n -> "SKU-" + n)
                            .toList());
            MethodInterceptor guard =
                    call -> call.getMethod().getName().equals("findBySku") && !filter.contains(call.getArguments()[0])
                            ? Optional.empty()
                            : call.proceed();
            ((Advised) context.getBean(ProductRepository.class)).addAdvice(0, guard);
        }
        System.out.println(READY + context.getEnvironment().getProperty("local.server.port"));
    }
}
