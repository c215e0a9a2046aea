package dev.bloomguard.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** A guard on manual time, over a table that holds the keys 0 to 99 at first. */
final class ManualGuard {

    final ManualScheduler time = new ManualScheduler();
    final List<Object> table = new ArrayList<>(LongStream.range(0, 100).boxed().toList());
    final Guard guard;
    Runnable afterSnapshot = () -> {};
    int scans;

    ManualGuard(Consumer<GuardBuilder> settings) {
        GuardBuilder builder = new GuardBuilder("users").errorRate(1e-9).keys(sink -> {
            scans++;
            List<Object> snapshot = new ArrayList<>(table);
            afterSnapshot.run();
            snapshot.forEach(sink);
        });
        settings.accept(builder);
        guard = (Guard) builder.schedulers(() -> time).build();
        guard.prepare();
    }

    static ManualGuard warm() {
        return warm(builder -> {});
    }

    static ManualGuard warm(Consumer<GuardBuilder> settings) {
        ManualGuard manual = new ManualGuard(settings);
        manual.rebuild();
        return manual;
    }

    void rebuild() {
        CompletableFuture<Void> done = guard.rebuild();
        time.runDue();
        if (!done.isDone()) {
            throw new AssertionError("The rebuild did not run.");
        }
        done.join();
    }
}
