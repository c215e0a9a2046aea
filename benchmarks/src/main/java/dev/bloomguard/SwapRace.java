package dev.bloomguard;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.infra.results.ZZZZ_Result;

/** An add races a whole rebuild. It lives in the guard's package to run the rebuild on an actor's thread. */
@JCStressTest
@Outcome(id = "true, true, true, false", expect = ACCEPTABLE, desc = "No key is lost, and the guard rejects.")
@Outcome(expect = FORBIDDEN, desc = "A key fell between the two filters, or the guard stopped rejecting.")
@org.openjdk.jcstress.annotations.State
public class SwapRace {

    private static final Logger SCANS = Logger.getLogger(BloomGuard.class.getName());

    static {
        SCANS.setLevel(Level.WARNING);
    }

    private final Queue<Runnable> due = new ArrayDeque<>();
    private final BloomGuard guard = new GuardBuilder("race")
            .keys(sink -> sink.accept(1))
            .errorRate(1e-6)
            .build(new StoppedClock());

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
        public void close() {}
    }
}
