package dev.bloomguard.internal.rebuild;

import dev.bloomguard.GuardMode;
import dev.bloomguard.internal.Callers;
import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/** The engine's {@link LiveFilter} on a given clock and with no threads, for the simulation of the sharing protocol. */
public final class SwappedFilter {

    /** Low enough that no false positive hides a missed key. */
    private static final double ERROR_RATE = 1e-9;

    private final Settings settings;
    private final Scheduler scheduler;
    private final CurrentState state;
    private final LiveFilter filter;
    private NextFilter next;

    public SwappedFilter(Duration overlap, LongSupplier clock) {
        settings = new Settings(
                "simulated",
                sink -> {},
                null,
                ERROR_RATE,
                1,
                true,
                null,
                true,
                0,
                overlap.toNanos(),
                null,
                0,
                0,
                0,
                0,
                Callers.UNKNOWN,
                null,
                (guard, method, keys) -> {});
        scheduler = new ClockOnly(clock);
        state = new CurrentState(settings, State.initial(LiveFilter.emptyHint(settings), GuardMode.ENFORCE));
        filter = new LiveFilter(
                settings,
                scheduler,
                state,
                new KeyHasher(settings, scheduler, state),
                new ScanSchedule(settings, scheduler));
    }

    public void add(long[] hashes) {
        filter.addFromOthers(hashes);
    }

    public boolean mightContain(long hash) {
        return state.get().filter().mightContain(hash);
    }

    /** The generation of the filter that serves, if it may reject. */
    public OptionalLong generation() {
        return state.get().trusted() ? OptionalLong.of(state.get().generation()) : OptionalLong.empty();
    }

    public boolean isScanning() {
        return next != null;
    }

    public void beginScan(LongStream stored) {
        filter.dropOldKeys();
        next = new NextFilter(settings, scheduler, 0);
        filter.beginScan(next);
        long[] hashes = stored.toArray();
        next.addStored(hashes, hashes.length);
    }

    public void swap(long generation) {
        filter.swap(next, generation);
        next = null;
    }

    /** The simulation starts the scans, so no task needs to run. */
    private record ClockOnly(LongSupplier clock) implements Scheduler {

        @Override
        public long now() {
            return clock.getAsLong();
        }

        @Override
        public Future<?> after(long delay, Runnable task) {
            return new CompletableFuture<>();
        }

        @Override
        public void run(Lane lane, Runnable task, LongSupplier progress) {}

        @Override
        public void close() {}
    }
}
