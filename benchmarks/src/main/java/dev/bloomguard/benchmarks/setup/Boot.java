package dev.bloomguard.benchmarks.setup;

import static java.util.Objects.requireNonNull;

import dev.bloomguard.testservers.Database;
import dev.bloomguard.testservers.RedisServer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** Starts Boot applications without a web server in this JVM. */
public final class Boot {

    private Boot() {}

    /**
     * Returns when the application is ready.
     *
     * @param redis null if no defence that is measured needs one
     */
    public static ConfigurableApplicationContext start(
            Class<?> setup, Database database, Defence defence, @Nullable RedisServer redis, List<String> settings) {
        return new SpringApplicationBuilder(setup)
                .web(WebApplicationType.NONE)
                // The sample's settings are on the class path too.
                .properties("spring.config.name=none", "spring.main.banner-mode=off", "logging.level.root=error")
                .initializers((GenericApplicationContext beans) -> {
                    if (defence == Defence.REDIS) {
                        beans.registerBean(
                                RedissonClient.class,
                                () -> Redis.connect(requireNonNull(redis).address()),
                                bean -> bean.setDestroyMethodName("shutdown"));
                    }
                })
                .run(defence.arguments(database, settings).toArray(String[]::new));
    }
}
