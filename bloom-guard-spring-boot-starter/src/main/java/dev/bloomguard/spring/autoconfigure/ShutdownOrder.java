package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.KeySource;
import dev.bloomguard.spring.internal.redis.RedisClientBeans;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.Lifecycle;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Closes the guards after the beans that may still write, and before what they read from and share through. A key that
 * is written after its guard has closed would never reach the other instances.
 */
final class ShutdownOrder implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {

    private final ConfigurableListableBeanFactory beans;
    private final String registry;
    private final BooleanSupplier sharesThroughRedis;
    private volatile boolean running;
    private volatile boolean closing;

    /** @param registry the name of the bean that closes the guards */
    ShutdownOrder(ConfigurableListableBeanFactory beans, String registry, BooleanSupplier sharesThroughRedis) {
        this.beans = beans;
        this.registry = registry;
        this.sharesThroughRedis = sharesThroughRedis;
        Stream.of(namesOf(DataSource.class), namesOf(KeySource.class), redisClients())
                .flatMap(List::stream)
                .forEach(name -> beans.registerDependentBean(name, registry));
    }

    /** Only now is it known which beans use a data source. Spring destroys whatever uses those before them. */
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        // A child application's events reach its parent too.
        if (!beans.equals(event.getApplicationContext().getAutowireCapableBeanFactory())) {
            return;
        }
        closing = true;
        List<String> sources = new ArrayList<>(namesOf(DataSource.class));
        List<String> users = sources.stream()
                .flatMap(name -> Arrays.stream(beans.getDependentBeans(name)))
                .toList();
        sources.addAll(namesOf(KeySource.class));
        users.stream()
                .filter(name -> !name.equals(registry) && !sources.contains(name))
                .forEach(name -> beans.registerDependentBean(registry, name));
    }

    @Override
    public void start() {
        running = true;
    }

    /**
     * Spring Data's connection factories stop before any bean is destroyed. They are started again, so that the last
     * writes are shared and the guards can say that they leave. Destroying a factory stops it for good.
     */
    @Override
    public void stop() {
        running = false;
        if (closing && sharesThroughRedis.getAsBoolean()) {
            for (String name : redisClients()) {
                if (beans.getSingleton(name) instanceof Lifecycle client && !client.isRunning()) {
                    client.start();
                }
            }
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** The factories have phase 0, and lower phases stop later. */
    @Override
    public int getPhase() {
        return -1;
    }

    private List<String> redisClients() {
        return RedisClientBeans.types().flatMap(type -> namesOf(type).stream()).toList();
    }

    private List<String> namesOf(Class<?> type) {
        return List.of(beans.getBeanNamesForType(type, false, false));
    }
}
