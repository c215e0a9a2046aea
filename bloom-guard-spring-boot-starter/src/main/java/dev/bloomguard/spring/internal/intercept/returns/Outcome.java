package dev.bloomguard.spring.internal.intercept.returns;

import org.jspecify.annotations.Nullable;

/** Hears how a call that ran the method has ended. It hears nothing of a result that cannot be read. */
public interface Outcome {

    /** Stands for a result that cannot be shown and is like no rejection, such as a stream that has an element. */
    Object OTHER = new Object();

    enum End {
        FOUND,
        MISSED,
        /** The call failed, or it missed in a reactive transaction, whose rollback may bring the row back. */
        UNCLEAR
    }

    /** The value is the result, or what its future or {@code Mono} holds. */
    void ended(End end, @Nullable Object value, @Nullable Throwable failure);

    /** Whether it needs to hear of the end of a stream or an iterator too, which costs a little. */
    default boolean awaitsEnd() {
        return false;
    }
}
