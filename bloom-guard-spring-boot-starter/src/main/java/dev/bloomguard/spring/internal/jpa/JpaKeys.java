package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.access.WatchedKeys;
import dev.bloomguard.spring.internal.catalog.Findings;
import dev.bloomguard.spring.internal.catalog.LearnedKeys;
import org.hibernate.engine.spi.SessionFactoryImplementor;

/** The keys of a guard that learns from Hibernate. */
interface JpaKeys extends WatchedKeys, LearnedKeys {

    KeyTable table();

    @Override
    default boolean areIn(String table) {
        return table().hasTable(table);
    }

    @Override
    default Findings findings() {
        return table().findings();
    }

    /** False if that factory's tables are known to be other ones, whatever their names. */
    boolean mayBeWrittenBy(SessionFactoryImplementor factory);
}
