package dev.bloomguard.benchmarks.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.internal.engine.GuardBuilder;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.LongSupplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZZZ_Result;

/** An add races a whole rebuild. Its scheduler runs the rebuild on an actor's thread. */
@JCStressTest
@Outcome(id = "true, true, true, false", expect = ACCEPTABLE, desc = "No key is lost, and the guard rejects.")
@Outcome(expect = FORBIDDEN, desc = "A key fell between the two filters, or the guard stopped rejecting.")
@State
public class SwapRace {

    private static final Logger SCANS = Logger.getLogger(BloomGuard.class.getName());

    static {
        SCANS.setLevel(Level.WARNING);
    }

    private final Queue<Runnable> due = new ArrayDeque<>();
    private final BloomGuard guard = new GuardBuilder("race")
            .keys(sink -> sink.accept(1))
            .errorRate(1e-6)
            .schedulers(StoppedClock::new)
            .build();

    public SwapRace() {
        rebuild();
    }

    @Actor
    public final void rebuild() {
        CompletableFuture<Void> done = guard.rebuild();
        due.remove().run();
        done.join();
    }

    @Actor
    public void addAndRead(ZZZZ_Result passed) {
        guard.add(2);
        passed.r1 = guard.mightExist(2);
        passed.r2 = guard.mightExist(1);
    }

    @Arbiter
    public void check(ZZZZ_Result passed) {
        passed.r3 = guard.mightExist(2);
        passed.r4 = guard.mightExist(3);
    }

    private final class StoppedClock implements Scheduler {
        @Override
        public long now() {
            return 0;
        }

        @Override
        public Future<?> after(long delay, Runnable task) {
            if (delay == 0) {
                due.add(task);
            }
            return new CompletableFuture<>();
        }

        @Override
        public void run(Lane lane, Runnable task, LongSupplier progress) {
            task.run();
        }

        @Override
        public void close() {}
    }
}
