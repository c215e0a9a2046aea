package dev.bloomguard.spring.internal.mybatis;

import dev.bloomguard.spring.internal.access.WatchedKeys;
import dev.bloomguard.spring.internal.sql.QueriedColumns;

/** The keys of a guard, as far as they can be learned from the statements that write its tables. */
class TableKeys implements WatchedKeys {

    private final QueriedColumns queried;

    TableKeys(QueriedColumns queried) {
        this.queried = queried;
    }

    QueriedColumns queried() {
        return queried;
    }

    /** Whether a write to the table with this plain name may add keys. */
    boolean areIn(String table) {
        return queried.reads(table);
    }

    /** A lookup would first send the thread's batch, and so find its rows. */
    @Override
    public boolean mayHoldUnflushedKeys() {
        return OpenSessions.anyHoldsABatch();
    }
}
