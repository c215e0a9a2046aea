package dev.bloomguard.spring.internal.jpa;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import dev.bloomguard.internal.Write;
import dev.bloomguard.spring.internal.access.LearningGuards;
import dev.bloomguard.spring.internal.access.LearningGuards.Learning;
import dev.bloomguard.spring.internal.tx.PendingWrites;
import dev.bloomguard.spring.internal.tx.Transactions;
import dev.bloomguard.spring.internal.tx.WriteScope;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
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
import org.hibernate.resource.transaction.spi.TransactionCoordinator;
import org.hibernate.resource.transaction.spi.TransactionObserver;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Teaches guards the keys that one session factory writes. A key enters its filter as the row is flushed, and is shared
 * from Hibernate's own hook before the commit: Spring's hooks run before the last flush.
 */
final class EntityListener implements PostInsertEventListener, PostUpdateEventListener, PostUpsertEventListener {

    private static final Log LOG = LogFactory.getLog(EntityListener.class);

    /** Its return type differs between Hibernate 6 and 7, so a compiled call would link with only one. */
    private static final Method GET_SESSION = ClassUtils.getMethod(AbstractEvent.class, "getSession");

    /** Weak, because Hibernate reports no end when a session is abandoned, nor after every failed commit. */
    private final Cache<TransactionCoordinator, PendingWrites> open = Caffeine.newBuilder()
            .weakKeys()
            .removalListener(EntityListener::closeIfEvicted)
            .build();

    /**
     * Hibernate 6 hides a stateless session's transaction, which is often a long import. A thread's rows are therefore
     * held as one open transaction until well after the last, so that a rebuild before the commit keeps their keys.
     */
    private final Cache<Thread, PendingWrites> unseen = Caffeine.newBuilder()
            .expireAfterAccess(Duration.ofMinutes(5))
            .expireAfterWrite(Duration.ofHours(2))
            .removalListener(EntityListener::closeIfEvicted)
            .build();

    private final SessionFactoryImplementor factory;
    private final Supplier<LearningGuards> guardsBean;
    private volatile @Nullable LearningGuards guards;

    EntityListener(SessionFactoryImplementor factory, Supplier<LearningGuards> guardsBean) {
        this.factory = factory;
        this.guardsBean = guardsBean;
        EventListenerRegistry registry = factory.getEventEngine().getListenerRegistry();
        // First, so that the application's own listeners find the key.
        registry.getEventListenerGroup(EventType.POST_INSERT).prependListener(this);
        registry.getEventListenerGroup(EventType.POST_UPDATE).prependListener(this);
        registry.getEventListenerGroup(EventType.POST_UPSERT).prependListener(this);
    }

    private static void closeIfEvicted(@Nullable Object owner, @Nullable PendingWrites writes, RemovalCause cause) {
        if (writes != null && cause.wasEvicted()) {
            writes.close();
        }
    }

    private List<Learning<AttributeSource>> learningGuards() {
        LearningGuards known = guards;
        if (known == null) {
            known = guardsBean.get();
            guards = known;
        }
        return known.watchedBy(AttributeSource.class);
    }

    @Override
    public void onPostInsert(PostInsertEvent event) {
        learn(event, event.getPersister(), event.getId(), event.getState(), true);
    }

    @Override
    public void onPostUpdate(PostUpdateEvent event) {
        learn(event, event.getPersister(), event.getId(), event.getState(), false);
    }

    @Override
    public void onPostUpsert(PostUpsertEvent event) {
        learn(event, event.getPersister(), event.getId(), event.getState(), true);
    }

    @Override
    public boolean requiresPostCommitHandling(EntityPersister persister) {
        return false;
    }

    private void learn(AbstractEvent event, EntityPersister entity, Object id, Object[] state, boolean inserted) {
        List<Learning<AttributeSource>> learning = learningGuards();
        if (learning.isEmpty()) {
            return;
        }
        // No timer ends those transactions, since its thread would outlive the application.
        if (unseen.estimatedSize() > 0) {
            unseen.cleanUp();
        }
        // Hibernate 6 names no session for a stateless one.
        var session = (SharedSessionContractImplementor) ReflectionUtils.invokeMethod(GET_SESSION, event);
        var row = new WrittenRow(entity, id, state, inserted, session == null || session instanceof StatelessSession);
        List<Learning<AttributeSource>> touched = learning.stream()
                .filter(it -> it.keys().isIn(factory) && it.keys().key().isTouchedBy(row))
                .toList();
        if (touched.isEmpty()) {
            return;
        }
        if (session != null && session.isTransactionInProgress()) {
            learn(row, touched, Objects.requireNonNull(open.get(session.getTransactionCoordinator(), this::observe)));
        } else {
            learnAtOnce(row, touched, session != null);
        }
    }

    private static void learn(WrittenRow row, List<Learning<AttributeSource>> touched, PendingWrites writes) {
        for (Learning<AttributeSource> target : touched) {
            Write write = writes.to(target.guard());
            try {
                target.keys().key().learn(row, write);
            } catch (RuntimeException unreadable) {
                // Only the type: the message may quote the key.
                LOG.warn("Could not read " + target.keys().key() + " from a written row: " + unreadable.getClass());
                write.addUnknown();
            }
        }
    }

    private PendingWrites observe(TransactionCoordinator transaction) {
        PendingWrites writes = new PendingWrites();
        // Observers run after the synchronizations, any of which may flush again.
        transaction.addObserver(new TransactionObserver() {
            @Override
            public void afterBegin() {}

            @Override
            public void beforeCompletion() {
                writes.share();
            }

            @Override
            public void afterCompletion(boolean successful, boolean delayed) {
                open.invalidate(transaction);
                transaction.removeObserver(this);
                writes.close();
            }
        });
        return writes;
    }

    /** With no transaction to observe, the commit may come at any moment, or much later. */
    private void learnAtOnce(WrittenRow row, List<Learning<AttributeSource>> touched, boolean sessionIsKnown) {
        if (sessionIsKnown || Transactions.isActive()) {
            try (WriteScope scope = WriteScope.join()) {
                learn(row, touched, scope.writes());
                scope.writes().share();
            }
        } else {
            PendingWrites writes =
                    Objects.requireNonNull(unseen.get(Thread.currentThread(), it -> new PendingWrites()));
            learn(row, touched, writes);
            writes.share();
        }
    }
}
