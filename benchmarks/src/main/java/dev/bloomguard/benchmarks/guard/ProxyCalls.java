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
import java.util.stream.LongStream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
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

/** A lookup of an absent key through a Spring proxy, in a Boot application with Micrometer. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH fills the state.
public class ProxyCalls {

    private static final int KEYS = 1_000_000;

    public enum Advice {
        EMPTY,
        OURS,
        OURS_SHARED,
        GUAVA_ASPECT,
        REDISSON_ASPECT
    }

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    static class Application {}

    @Param("OURS")
    Advice advice;

    @Param("")
    String redis;

    private ConfigurableApplicationContext context;
    private Lookups lookups;
    private long next;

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
                        "bloom-guard.guards.users.key-source=userIds")
                .initializers((GenericApplicationContext beans) -> register(beans))
                .run();
        lookups = context.getBean(Lookups.class);
    }

    private void register(GenericApplicationContext beans) {
        List<Long> ids = LongStream.range(0, KEYS).boxed().toList();
        beans.registerBean(Lookups.class);
        beans.registerBean("userIds", KeySource.class, () -> ids::forEach);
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

    /** An open guard is fast too, so a run counts only if the meters show that it rejected. */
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
                if (rejected < 0.99 * next) {
                    throw new IllegalStateException("The guard rejected too few of " + next + " calls: " + status);
                }
            }
        }
    }

    private boolean isOurs() {
        return advice == Advice.OURS || advice == Advice.OURS_SHARED;
    }

    @Benchmark
    public Optional<String> byId() {
        return lookups.byId(~next++);
    }

    @Benchmark
    public Optional<String> byRequest() {
        return lookups.byRequest(new Lookups.Request(~next++));
    }
}
