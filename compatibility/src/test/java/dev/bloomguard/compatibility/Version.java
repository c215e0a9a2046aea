package dev.bloomguard.compatibility;

import java.io.Serializable;

/**
 * A version of bloom-guard that runs code for a test. The code may travel to another JVM, so what it captures and what
 * it returns must be serializable, and it must not use the test's fields.
 */
interface Version {

    /** The version that is being built. It runs in the JVM of the tests. */
    Version CURRENT = new Version() {
        @Override
        public <T> T call(Task<T> task) throws Exception {
            return task.call();
        }

        @Override
        public String toString() {
            return "this version";
        }
    };

    <T> T call(Task<T> task) throws Exception;

    default void run(Action action) throws Exception {
        call(() -> {
            action.run();
            return true;
        });
    }

    interface Task<T> extends Serializable {
        T call() throws Exception;
    }

    interface Action extends Serializable {
        void run() throws Exception;
    }
}
