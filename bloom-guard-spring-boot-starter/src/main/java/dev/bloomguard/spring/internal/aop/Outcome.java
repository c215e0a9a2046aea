package dev.bloomguard.spring.internal.aop;

import org.jspecify.annotations.Nullable;

/** Hears what a call that passed has found. If the call fails or its result cannot be read, it hears nothing. */
interface Outcome {

    void found(@Nullable Object value);

    void missed();
}
