package dev.bloomguard.testservers;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Polls for a condition, with a limit that even a heavily loaded machine meets. */
final class Wait {
    static final Duration LIMIT = Duration.ofMinutes(3);

    private Wait() {}

    static void until(BooleanSupplier condition, Supplier<String> what) {
        long start = System.nanoTime();
        for (long pause = 2; !condition.getAsBoolean(); pause = Math.min(pause + 2, 100)) {
            if (System.nanoTime() - start > LIMIT.toNanos()) {
                throw new IllegalStateException("Waited " + LIMIT.toSeconds() + " s for " + what.get());
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("Interrupted while waiting for " + what.get(), e);
            }
        }
    }
}
