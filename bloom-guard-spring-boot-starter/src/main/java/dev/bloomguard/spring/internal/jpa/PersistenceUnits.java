package dev.bloomguard.spring.internal.jpa;

import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;

/** The application's Hibernate factories. */
record PersistenceUnits(ListableBeanFactory beans) {

    List<PersistenceUnit> all() {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, EntityManagerFactory.class).values().stream()
                .map(PersistenceUnit::of)
                .filter(Objects::nonNull)
                .toList();
    }
}
