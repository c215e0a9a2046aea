package dev.bloomguard.sharing.internal.member;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.sharing.internal.transport.ProtocolTime;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Starts a member's next exchange when it falls due. One thread serves all members. It never waits for an answer and never
 * touches a filter, so neither a frozen server nor one guard's large write keeps another guard from its heartbeat. It is not
 * the guard's own timer, because a member may have keys to deliver after its guard has closed.
 */
final class Alarm {

    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, GuardRuntime.threads("bloom-guard-sharing"));

    static {
        TIMER.setKeepAliveTime(1, SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
        TIMER.setRemoveOnCancelPolicy(true);
    }

    private final Runnable task;

    // Guarded by this, which is taken last of all locks.
    private @Nullable Future<?> planned;
    private long ringsAt = ProtocolTime.NEVER;

    Alarm(Runnable task) {
        this.task = task;
    }

    /** Runs the task at that time, unless it is to run sooner anyway. */
    synchronized void ringBy(long time) {
        if (time < ringsAt) {
            Future<?> later = planned;
            planned = TIMER.schedule(this::ring, time - ProtocolTime.now(), NANOSECONDS);
            ringsAt = time;
            if (later != null) {
                later.cancel(false);
            }
        }
    }

    private void ring() {
        synchronized (this) {
            ringsAt = ProtocolTime.NEVER;
        }
        try {
            task.run();
        } catch (RuntimeException | Error thrown) {
            // The member must outlive even a full heap, or the others would drop one that goes on writing.
            ringBy(ProtocolTime.now() + ProtocolTime.RETRY);
        }
    }
}
