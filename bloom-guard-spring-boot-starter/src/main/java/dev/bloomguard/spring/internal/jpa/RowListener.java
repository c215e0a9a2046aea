package dev.bloomguard.spring.internal.jpa;

import dev.bloomguard.internal.Write;
import dev.bloomguard.spring.internal.jpa.FactoryGuards.EntityGuard;
import dev.bloomguard.spring.internal.tx.Announcements;
import java.lang.reflect.Method;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.hibernate.StatelessSession;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.event.service.spi.EventListenerRegistry;
import org.hibernate.event.spi.AbstractEvent;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostInsertEvent;
import org.hibernate.event.spi.PostInsertEventListener;
import org.hibernate.event.spi.PostUpdateEvent;
import org.hibernate.event.spi.PostUpdateEventListener;
import org.hibernate.event.spi.PostUpsertEvent;
import org.hibernate.event.spi.PostUpsertEventListener;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Teaches guards the keys of the entities that one factory writes. A key enters its filter as the row is flushed. */
final class RowListener implements PostInsertEventListener, PostUpdateEventListener {

    private static final Log LOG = LogFactory.getLog(RowListener.class);

    /** Its return type differs between Hibernate 6 and 7, so a compiled call would link with only one. */
    private static final Method GET_SESSION = ClassUtils.getMethod(AbstractEvent.class, "getSession");

    /** Hibernate reports upserts, and anything else that a stateless session writes, only from 6.6 on. */
    static final boolean HEARS_STATELESS_SESSIONS =
            ClassUtils.isPresent("org.hibernate.event.spi.PostUpsertEvent", RowListener.class.getClassLoader());

    private final SessionFactoryImplementor factory;
    private final FactoryGuards guards;
    private final TransactionKeys transactions;

    RowListener(SessionFactoryImplementor factory, FactoryGuards guards, TransactionKeys transactions) {
        this.factory = factory;
        this.guards = guards;
        this.transactions = transactions;
    }

    /** Goes before the application's own listeners, so that they find the key. */
    void register() {
        EventListenerRegistry events = factory.getEventEngine().getListenerRegistry();
        events.getEventListenerGroup(EventType.POST_INSERT).prependListener(this);
        events.getEventListenerGroup(EventType.POST_UPDATE).prependListener(this);
        if (HEARS_STATELESS_SESSIONS) {
            new Upserts().register(events);
        }
    }

    @Override
    public void onPostInsert(PostInsertEvent event) {
        learn(event, new WrittenRow(event.getPersister(), event.getId(), event.getState()));
    }

    @Override
    public void onPostUpdate(PostUpdateEvent event) {
        learn(
                event,
                new WrittenRow(
                        event.getPersister(),
                        event.getId(),
                        event.getState(),
                        false,
                        event.getOldState(),
                        event.getDirtyProperties()));
    }

    @Override
    public boolean requiresPostCommitHandling(EntityPersister persister) {
        return false;
    }

    private void learn(AbstractEvent event, WrittenRow row) {
        for (EntityGuard target : guards.of(row.entity())) {
            if (!target.key().mayBeStoredBy(row) && !restoresALostKey(row, target)) {
                continue;
            }
            // Hibernate 6 names no session for a stateless one.
            var session = (SharedSessionContractImplementor) ReflectionUtils.invokeMethod(GET_SESSION, event);
            List<Object> keys = keysOf(row, target.key(), session == null || session instanceof StatelessSession);
            if (keys == null ? target.key().isHidden() && Announcements.coversFlush(target.guard()) : keys.isEmpty()) {
                continue;
            }
            if (session != null && session.isTransactionInProgress()) {
                Write write = transactions.of(session).to(target.guard());
                add(keys, write);
                write.sendEarly();
            } else {
                transactions.writeInUnknownTransaction(factory, writes -> add(keys, writes.to(target.guard())));
            }
        }
    }

    /**
     * A version does not stop an update from writing its old key back if a bulk statement has changed the key and left the
     * version alone. That statement was a doubt, and the scan that ended the doubt has dropped the old key.
     */
    private static boolean restoresALostKey(WrittenRow row, EntityGuard target) {
        List<Object> keys = target.key().isWrittenBackBy(row) ? keysOf(row, target.key(), false) : null;
        return keys != null && !keys.stream().allMatch(target.guard()::holds);
    }

    private static @Nullable List<Object> keysOf(WrittenRow row, RowKey key, boolean stateless) {
        try {
            return key.read(row, stateless);
        } catch (RuntimeException unreadable) {
            // The exception's message may quote the key, so only its type is logged.
            LOG.warn("Could not read a key from a written " + row.entity().getEntityName() + ": "
                    + unreadable.getClass());
            return null;
        }
    }

    private static void add(@Nullable List<Object> keys, Write write) {
        if (keys == null) {
            write.addUnknown();
        } else {
            keys.forEach(write::add);
        }
    }

    /** A class of its own, so that the rest loads on a Hibernate without this event. */
    private final class Upserts implements PostUpsertEventListener {

        void register(EventListenerRegistry events) {
            events.getEventListenerGroup(EventType.POST_UPSERT).prependListener(this);
        }

        @Override
        public void onPostUpsert(PostUpsertEvent event) {
            learn(event, new WrittenRow(event.getPersister(), event.getId(), event.getState()));
        }

        @Override
        public boolean requiresPostCommitHandling(EntityPersister persister) {
            return false;
        }
    }
}
