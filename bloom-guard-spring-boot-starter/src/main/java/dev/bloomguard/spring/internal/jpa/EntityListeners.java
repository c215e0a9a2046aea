package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.access.LearningGuards;
import jakarta.persistence.EntityManagerFactory;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Gives each Hibernate factory its listener, before any bean can write through it. */
public final class EntityListeners implements BeanPostProcessor, SmartInitializingSingleton {

    private final ConfigurableListableBeanFactory beans;
    private final Supplier<LearningGuards> guards;
    private final Map<SessionFactoryImplementor, EntityListener> listeners = new ConcurrentHashMap<>();

    /** @param guards asked for only at the first write, since a post-processor exists before ordinary beans may */
    public EntityListeners(ConfigurableListableBeanFactory beans, Supplier<LearningGuards> guards) {
        this.beans = beans;
        this.guards = guards;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof EntityManagerFactory factory) {
            listenTo(factory);
        }
        return bean;
    }

    /** A factory of a parent context, or one that was created very early, has not passed this post-processor. */
    @Override
    public void afterSingletonsInstantiated() {
        for (String name : BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, EntityManagerFactory.class)) {
            if (beans.containsSingleton(name) || !beans.containsLocalBean(name)) {
                listenTo(beans.getBean(name, EntityManagerFactory.class));
            }
        }
    }

    private void listenTo(EntityManagerFactory factory) {
        PersistenceUnit unit = PersistenceUnit.of(factory);
        if (unit != null) {
            listeners.computeIfAbsent(unit.hibernate(), hibernate -> new EntityListener(hibernate, guards));
        }
    }
}
