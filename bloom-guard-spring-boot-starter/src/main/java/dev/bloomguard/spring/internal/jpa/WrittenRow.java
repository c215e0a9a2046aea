package dev.bloomguard.spring.internal.jpa;

import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;

/**
 * A row that Hibernate has just written.
 *
 * @param state the values that went to the database, which the entity may no longer hold
 * @param stateless whether a stateless session wrote it, which need not read generated values back
 */
@SuppressWarnings("ArrayRecordComponent") // Hibernate's own array; rows are never compared.
record WrittenRow(
        EntityPersister entity, Object id, @Nullable Object[] state, boolean inserted, boolean stateless) {

    @Nullable
    Object valueOf(String attribute) {
        return state[entity.findAttributeMapping(attribute).getStateArrayPosition()];
    }

    /** A dynamic insert leaves its null columns out, so the database may have filled them in. */
    boolean leavesNullsToDefaults() {
        return inserted && entity.getEntityMetamodel().isDynamicInsert();
    }
}
