package dev.bloomguard.spring.internal.returns;

import org.jspecify.annotations.Nullable;

/** Hears what a call that passed has found. If the call fails or its result cannot be read, it hears nothing. */
public interface Outcome {

    void found(@Nullable Object value);

    void missed();
}
