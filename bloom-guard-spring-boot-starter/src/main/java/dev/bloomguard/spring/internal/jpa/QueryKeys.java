package dev.bloomguard.spring.internal.jpa;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;

/**
 * The keys of a guard that has a query of its own. Every factory is taken to write its table, since two data sources may
 * lead to one database, and a key too many costs nothing.
 */
final class QueryKeys implements JpaKeys {

    private final KeyTable table;
    private final Map<SessionFactoryImplementor, Boolean> mapsTheTable = new ConcurrentHashMap<>();
    private final Predicate<SharedSessionContractImplementor> mayHoldKeys = this::mayHoldKeys;

    QueryKeys(String query) {
        this.table = KeyTable.readBy(query);
    }

    @Override
    public KeyTable table() {
        return table;
    }

    @Override
    public boolean mayBeWrittenBy(SessionFactoryImplementor factory) {
        return true;
    }

    @Override
    public boolean mayHoldUnflushedKeys() {
        return ThreadSessions.any(mayHoldKeys);
    }

    private boolean mayHoldKeys(SharedSessionContractImplementor session) {
        return ThreadSessions.mayHoldUnflushedKeys(session)
                && mapsTheTable.computeIfAbsent(
                        session.getFactory(),
                        factory -> PersistenceUnit.entitiesOf(factory).stream().anyMatch(table::isWrittenBy));
    }
}
