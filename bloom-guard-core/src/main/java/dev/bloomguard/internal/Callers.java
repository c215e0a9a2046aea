package dev.bloomguard.internal;

/** Tells a guard whether the current thread may wait for a confirmation. */
public interface Callers {

    /** For an application whose transactions and event loops the guard cannot see. */
    Callers UNKNOWN = new Callers() {
        @Override
        public boolean isInTransaction() {
            return false;
        }

        @Override
        public boolean mayBlock() {
            return true;
        }
    };

    /** Whether this thread is in a transaction on the guard's database, or holds one of its connections. */
    boolean isInTransaction();

    /** False on an event loop. */
    boolean mayBlock();
}
