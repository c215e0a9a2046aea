package dev.bloomguard.internal.engine;

/** Takes part in every scan of a guard. */
interface ScanWatcher {

    /** Called just before the source takes its snapshot. */
    Watch beginScan(NextFilter next);

    /** One scan, as its watcher sees it. */
    interface Watch {

        /** Whether it has to {@link #see} the keys, so that a filter from another instance would not do. */
        default boolean looksForRows() {
            return false;
        }

        /** Called for each stored key, from any thread, if it {@link #looksForRows}. */
        default void see(long hash) {}

        /** Called if the scan was complete, once its filter serves. */
        void complete();
    }
}
