package dev.bloomguard.spring.internal.jpa;

import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.hibernate.FlushMode;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.engine.jdbc.connections.spi.ConnectionProvider;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * One entity manager factory.
 *
 * @param bean the factory as Spring's transactions know it
 */
record PersistenceUnit(EntityManagerFactory bean, SessionFactoryImplementor hibernate) {

    /** Returns null if the factory is not Hibernate's. */
    static @Nullable PersistenceUnit of(EntityManagerFactory factory) {
        try {
            SessionFactoryImplementor hibernate = factory.unwrap(SessionFactoryImplementor.class);
            // A mock unwraps to null.
            return hibernate == null ? null : new PersistenceUnit(factory, hibernate);
        } catch (PersistenceException anotherProvider) {
            return null;
        }
    }

    /** Whether the session has taken a connection. One of another provider is assumed to have. */
    static boolean isConnected(EntityManagerHolder holder) {
        return !(holder.getEntityManager().getDelegate() instanceof SessionImplementor session)
                || session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected();
    }

    List<EntityPersister> entities() {
        List<EntityPersister> entities = new ArrayList<>();
        hibernate.getMappingMetamodel().forEachEntityDescriptor(entities::add);
        return entities;
    }

    /** Null if Hibernate makes its connections in another way, as it does for tenants. */
    @Nullable
    DataSource dataSource() {
        ConnectionProvider connections = hibernate.getServiceRegistry().getService(ConnectionProvider.class);
        return connections != null && connections.isUnwrappableAs(DataSource.class)
                ? connections.unwrap(DataSource.class)
                : null;
    }

    /** Why one scan of the data source might not see every row, or null. */
    @Nullable
    String whyNotScannable() {
        SessionFactoryOptions options = hibernate.getSessionFactoryOptions();
        if (options.isMultiTenancyEnabled() || options.getCurrentTenantIdentifierResolver() != null) {
            return "Hibernate is set up for multi-tenancy";
        }
        DataSource dataSource = dataSource();
        if (dataSource == null) {
            return "Hibernate has no DataSource";
        }
        try {
            return dataSource.isWrapperFor(AbstractRoutingDataSource.class) ? "its DataSource is a routing one" : null;
        } catch (SQLException notAWrapper) {
            return null;
        }
    }

    /** A managed entity may be new or changed, and only the flush that a rejection would skip announces its key. */
    boolean mayHoldUnflushedKeys() {
        if (!(TransactionSynchronizationManager.getResource(bean) instanceof EntityManagerHolder holder)) {
            return false;
        }
        SessionImplementor session = holder.getEntityManager().unwrap(SessionImplementor.class);
        // Spring's flag alone may be that of another unit's transaction.
        boolean readOnly = session.getHibernateFlushMode() == FlushMode.MANUAL
                && TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        return !readOnly
                && session.isTransactionInProgress()
                && session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0;
    }
}
