package dev.bloomguard.spring.internal.returns;

import org.jspecify.annotations.Nullable;

/** Hears what a call that passed has found. If the call fails or its result cannot be read, it hears nothing. */
public interface Outcome {

    void found(@Nullable Object value);

    void missed();

    /** The call is made in a reactive transaction, so its miss may be undone by a rollback. */
    default void inReactiveTransaction() {}

    /** The result is asynchronous, so the method's work may be done on other threads until the answer has been run. */
    default Runnable whileAsynchronous() {
        return () -> {};
    }
}
