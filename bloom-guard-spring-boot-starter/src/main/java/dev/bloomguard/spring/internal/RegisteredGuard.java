package dev.bloomguard.spring.internal;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.KeySource;
import dev.bloomguard.internal.GuardAccess;
import org.jspecify.annotations.Nullable;

/** A guard, with what its warm-up and its guarded methods need to know of its settings. */
public record RegisteredGuard(
        BloomGuard guard,
        KeySource source,
        boolean blocksReadiness,
        @Nullable EntitySource entity) {

    public GuardAccess access() {
        return (GuardAccess) guard;
    }
}
