package dev.bloomguard.spring.internal.jpa;

import java.util.Objects;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.OptimisticLockStyle;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * A row that Hibernate has just written.
 *
 * @param state the values that went to the database, which the entity may no longer hold
 * @param oldState the values that an update started from, or null if Hibernate did not load them
 * @param dirty the positions of the attributes that an update changes, or null if Hibernate does not know them
 */
@SuppressWarnings("ArrayRecordComponent") // These are Hibernate's own arrays, and rows are never compared.
record WrittenRow(
        EntityPersister entity,
        Object id,
        @Nullable Object[] state,
        boolean inserted,
        @Nullable Object @Nullable [] oldState,
        int @Nullable [] dirty) {

    /** An insert or an upsert. */
    WrittenRow(EntityPersister entity, Object id, @Nullable Object[] state) {
        this(entity, id, state, true, null, null);
    }

    /**
     * Whether this update may change what the attribute's columns hold. An attribute that has not changed is usually
     * written back all the same, which undoes any change that another transaction has made since it was read. A dynamic
     * update leaves it out, and a version makes the update fail after such a change.
     */
    boolean mayChange(int position) {
        if (oldState == null
                || dirty == null
                || !(isVersioned(position) || entity.getEntityMetamodel().isDynamicUpdate())) {
            return true;
        }
        for (int changed : dirty) {
            if (changed == position) {
                return true;
            }
        }
        // A listener or a generator may have replaced the value after the dirty check.
        return mayDifferFromLoaded(position);
    }

    /** Whether the entity may hold another value in the attribute than the one that was loaded. */
    boolean mayDifferFromLoaded(int position) {
        if (oldState == null) {
            return true;
        }
        Object before = oldState[position];
        Object now = state[position];
        return !Objects.deepEquals(before, now) && !isSame(position, before, now);
    }

    /** Whether this update leaves the attribute out, and would not notice that another transaction has changed it. */
    boolean mayKeepNewerValue(int position) {
        return !isVersioned(position) && !mayChange(position);
    }

    private boolean isVersioned(int position) {
        return entity.isVersioned()
                && entity.optimisticLockStyle() == OptimisticLockStyle.VERSION
                && entity.getPropertyVersionability()[position];
    }

    private boolean isSame(int position, @Nullable Object before, @Nullable Object now) {
        return !LazyPropertyInitializer.UNFETCHED_PROPERTY.equals(before)
                && !LazyPropertyInitializer.UNFETCHED_PROPERTY.equals(now)
                && entity.getPropertyTypes()[position].isSame(before, now);
    }

    /** A dynamic insert leaves its null columns out, so the database may have filled them in. */
    boolean leavesNullsToDefaults() {
        return inserted && entity.getEntityMetamodel().isDynamicInsert();
    }
}
