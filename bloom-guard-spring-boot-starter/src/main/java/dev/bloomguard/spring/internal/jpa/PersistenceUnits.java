package dev.bloomguard.spring.internal.jpa;

import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** The application's Hibernate factories. Each gets its listener before any bean can write through it. */
public final class PersistenceUnits implements BeanPostProcessor {

    private final ListableBeanFactory beans;
    private final Runnable buildGuards;
    private final Map<SessionFactoryImplementor, EntityListener> listeners = new HashMap<>();

    /** @param buildGuards builds every guard that has an entity */
    public PersistenceUnits(ListableBeanFactory beans, Runnable buildGuards) {
        this.beans = beans;
        this.buildGuards = buildGuards;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof EntityManagerFactory factory) {
            var unused = unitOf(factory);
        }
        return bean;
    }

    List<PersistenceUnit> all() {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, EntityManagerFactory.class).values().stream()
                .map(this::unitOf)
                .filter(Objects::nonNull)
                .toList();
    }

    private @Nullable PersistenceUnit unitOf(EntityManagerFactory factory) {
        SessionFactoryImplementor hibernate;
        try {
            hibernate = factory.unwrap(SessionFactoryImplementor.class);
        } catch (PersistenceException anotherProvider) {
            return null;
        }
        // A mock unwraps to null.
        return hibernate == null ? null : new PersistenceUnit(factory, hibernate, listenerOf(hibernate));
    }

    private synchronized EntityListener listenerOf(SessionFactoryImplementor hibernate) {
        return listeners.computeIfAbsent(hibernate, factory -> new EntityListener(factory, buildGuards));
    }
}
