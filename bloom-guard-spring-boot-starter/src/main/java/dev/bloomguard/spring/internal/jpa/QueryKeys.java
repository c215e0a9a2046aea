package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.spring.internal.catalog.Findings;
import dev.bloomguard.spring.internal.catalog.LearnedKeys;
import dev.bloomguard.spring.internal.catalog.TableColumn;
import dev.bloomguard.spring.internal.catalog.TableColumn.Filled;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a guard that has a query of its own. Every factory is taken to write its table, since two data sources may
 * lead to one database, and a key too many costs nothing.
 */
final class QueryKeys implements JpaKeys {

    private final KeyTable table;
    private final boolean inUse;
    private final Supplier<Stream<EntityPersister>> entities;
    private final Map<SessionFactoryImplementor, Boolean> mapsTheTable = new ConcurrentHashMap<>();
    private final Predicate<SharedSessionContractImplementor> mayHoldKeys = this::mayHoldKeys;

    /** @param inUse whether the application has an entity manager factory */
    QueryKeys(String query, Findings findings, boolean inUse, Supplier<Stream<EntityPersister>> entities) {
        this.table = KeyTable.readBy(query, findings);
        this.inUse = inUse;
        this.entities = entities;
    }

    @Override
    public @Nullable LearnedKeys learned() {
        return inUse ? this : null;
    }

    @Override
    public String describe() {
        return "every key from Hibernate";
    }

    @Override
    public boolean dependOn(String column) {
        return table.isRelevant(column);
    }

    @Override
    public @Nullable String whyMissed(TableColumn column) {
        return column.filled() == Filled.ALWAYS
                ? "the database computes " + column.plainName() + " in updates too"
                : null;
    }

    @Override
    public boolean mayHideCodesOf(Class<?> enumType) {
        return entities.get()
                .flatMap(entity -> MappedColumn.allOf(entity).stream())
                .anyMatch(mapped -> KeyColumn.mayMisname(mapped.column(), enumType));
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
                && (table.findings().haveFeeders()
                        || mapsTheTable.computeIfAbsent(
                                session.getFactory(),
                                factory -> PersistenceUnit.entitiesOf(factory).stream()
                                        .anyMatch(table::isWrittenBy)));
    }
}
