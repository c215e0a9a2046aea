package dev.bloomguard.spring.internal.registry;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.spring.BloomGuards;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Stands in under {@code bloom-guard.enabled=false}: every name is a guard that passes every key. */
public final class DisabledGuards implements BloomGuards {

    @Override
    public void add(String name, @Nullable Object key) {}

    @Override
    public BloomGuard get(String name) {
        return new Disabled(name);
    }

    @Override
    public List<BloomGuard> all() {
        return List.of();
    }

    @Override
    public String logScript() {
        throw new IllegalStateException(
                "There are no guards to write a script for, because bloom-guard.enabled is false.");
    }

    @Override
    public String logRemovalScript() {
        return logScript();
    }

    private record Disabled(String name) implements BloomGuard {

        @Override
        public boolean mightExist(@Nullable Object key) {
            return true;
        }

        @Override
        public boolean mightExist(long key) {
            return true;
        }

        @Override
        public void add(@Nullable Object key) {}

        @Override
        public CompletableFuture<Void> rebuild() {
            return CompletableFuture.completedFuture(null);
        }

        @Override
        public CompletableFuture<Void> rebuildEverywhere() {
            return rebuild();
        }

        @Override
        public void mode(GuardMode mode) {}

        @Override
        public GuardStatus status() {
            try (BloomGuard off = BloomGuard.builder(name)
                    .keys(sink -> {})
                    .mode(GuardMode.OFF)
                    .build()) {
                return off.status();
            }
        }

        @Override
        public void close() {}
    }
}
