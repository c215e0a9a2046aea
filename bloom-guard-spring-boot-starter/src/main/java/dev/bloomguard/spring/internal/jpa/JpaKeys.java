package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.access.WatchedKeys;
import org.hibernate.engine.spi.SessionFactoryImplementor;

/** The keys of a guard that learns from Hibernate. */
interface JpaKeys extends WatchedKeys {

    KeyTable table();

    /** False if that factory's tables are known to be other ones, whatever their names. */
    boolean mayBeWrittenBy(SessionFactoryImplementor factory);
}
