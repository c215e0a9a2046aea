package dev.bloomguard.benchmarks.guard;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.KeySource;
import dev.bloomguard.benchmarks.setup.Redis;
import dev.bloomguard.spring.BloomGuarded;
import dev.bloomguard.spring.BloomGuards;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.redisson.api.RedissonClient;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** Lookups through a Spring proxy, in a Boot application with Micrometer. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH fills the state.
public class ProxyCalls {

    private static final int KEYS = 1_000_000;

    /** The number of keys that are made ahead and used in turn, where making one would take longer than looking it up. */
    private static final int INPUTS = 1 << 16;

    public enum Advice {
        EMPTY,
        OURS,
        OURS_SHARED,
        GUAVA_ASPECT,
        REDISSON_ASPECT
    }

    /** What the guard's source holds for each number. */
    public enum Keys {
        NUMBERS,
        COMPOSITE,
        COLLATED
    }

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    static class Application {}

    @Param("OURS")
    Advice advice;

    @Param("NUMBERS")
    Keys keys;

    /** The number of keys in a collection. */
    @Param("10")
    int size;

    @Param("")
    String redis;

    private ConfigurableApplicationContext context;
    private Lookups lookups;
    private long next;
    private String[] emails;
    private List<List<Long>> collections;

    /** The lookups of absent and of present keys that the guard must have counted. */
    private long absent;

    private long present;

    @Setup
    public void start() {
        context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties(
                        // Keeps the sample's settings, which are on the class path too, out of this application.
                        "spring.config.name=none",
                        "logging.level.root=warn",
                        "bloom-guard.enabled=" + isOurs(),
                        "bloom-guard.sharing=" + (advice == Advice.OURS_SHARED ? "redis" : "none"),
                        "bloom-guard.guards.users.key-format=" + (keys == Keys.COLLATED ? "collated" : "auto"),
                        "bloom-guard.guards.users.key-source=userIds")
                .initializers((GenericApplicationContext beans) -> register(beans))
                .run();
        lookups = context.getBean(Lookups.class);
        emails = LongStream.range(KEYS, KEYS + INPUTS)
                .mapToObj(ProxyCalls::email)
                .toArray(String[]::new);
        collections = LongStream.range(0, INPUTS / size)
                .mapToObj(i -> LongStream.range(i * size, (i + 1) * size)
                        .mapToObj(id -> id % 2 == 0 ? id : -id)
                        .toList())
                .toList();
    }

    private static String email(long id) {
        return "Customer." + id + "@Example.com";
    }

    private void register(GenericApplicationContext beans) {
        List<Long> ids = LongStream.range(0, KEYS).boxed().toList();
        beans.registerBean(Lookups.class);
        LongFunction<Object> key =
                switch (keys) {
                    case NUMBERS -> id -> id;
                    case COMPOSITE -> id -> List.of("acme", id);
                    case COLLATED -> ProxyCalls::email;
                };
        beans.registerBean("userIds", KeySource.class, () -> sink -> ids.forEach(id -> sink.accept(key.apply(id))));
        if (advice == Advice.OURS_SHARED || advice == Advice.REDISSON_ASPECT) {
            beans.registerBean(
                    RedissonClient.class, () -> Redis.connect(redis), bean -> bean.setDestroyMethodName("shutdown"));
        }
        if (advice == Advice.EMPTY) {
            MethodInterceptor empty = MethodInvocation::proceed;
            var annotated = AnnotationMatchingPointcut.forMethodAnnotation(BloomGuarded.class);
            beans.registerBean(Advisor.class, () -> new DefaultPointcutAdvisor(annotated, empty));
        } else if (advice == Advice.GUAVA_ASPECT) {
            BloomFilter<Long> filter = BloomFilter.create(Funnels.longFunnel(), KEYS, 0.001);
            ids.forEach(filter::put);
            beans.registerBean(HandWrittenAspect.class, () -> new HandWrittenAspect(filter::mightContain));
        } else if (advice == Advice.REDISSON_ASPECT) {
            beans.registerBean(
                    HandWrittenAspect.class,
                    () -> new HandWrittenAspect(Redis.filterOf(beans.getBean(RedissonClient.class), ids)::contains));
        }
    }

    /** An open guard is fast too, so a run counts only if it has rejected the absent keys and passed the others. */
    @TearDown
    public void stop() {
        try (ConfigurableApplicationContext application = context) {
            if (isOurs()) {
                GuardStatus status =
                        application.getBean(BloomGuards.class).get("users").status();
                double rejected = application
                        .getBean(MeterRegistry.class)
                        .get("bloomguard.lookups")
                        .tag("result", "rejected")
                        .functionCounter()
                        .count();
                if (rejected < 0.99 * absent || status.passed() < present) {
                    throw new IllegalStateException(
                            "The guard got " + absent + " absent and " + present + " present keys: " + status);
                }
            }
        }
    }

    private boolean isOurs() {
        return advice == Advice.OURS || advice == Advice.OURS_SHARED;
    }

    @Benchmark
    public Optional<String> byId() {
        return lookups.byId(~absent++);
    }

    @Benchmark
    public Optional<String> byRequest() {
        return lookups.byRequest(new Lookups.Request(~absent++));
    }

    @Benchmark
    public Optional<String> present() {
        return lookups.byId(present++ % KEYS);
    }

    @Benchmark
    public @Nullable String mono() {
        return lookups.mono(~absent++).block();
    }

    @Benchmark
    public CompletableFuture<Optional<String>> future() {
        return lookups.future(~absent++);
    }

    @Benchmark
    public Optional<String> composite() {
        return lookups.composite("acme", ~absent++);
    }

    @Benchmark
    public Optional<String> collated() {
        return lookups.byEmail(emails[(int) (absent++ % INPUTS)]);
    }

    /** Every second key is absent, so the method gets a copy with the others. */
    @Benchmark
    public List<Long> collection() {
        absent += size / 2;
        present += size / 2;
        return lookups.byIds(collections.get((int) (next++ % collections.size())));
    }
}
