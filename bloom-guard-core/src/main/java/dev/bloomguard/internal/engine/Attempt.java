package dev.bloomguard.internal.engine;

/** One try at getting a new filter, from its preparation on. */
interface Attempt {

    enum Progress {
        /** The new filter serves. */
        COMPLETE,
        /** It depends on another instance, so it is to be advanced again shortly. */
        WAITING,
        /** It has become useless, and a new attempt is to be made. */
        VOID
    }

    /** Does what can be done now, which may be the whole scan. */
    Progress advance() throws Exception;
}
