package dev.bloomguard.spring.internal.returns;

import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;

/**
 * The threads on which a method that returns a future goes on after its confirmation. They run the application's code,
 * which may block, so they are neither the guards' own nor the common pool's. They end when they are idle.
 */
final class ResumingThreads {

    private static final int THREADS = 32;

    /** Such a pool replaces a thread that waits for a future, so calls that wait for each other cannot exhaust it. */
    private static final ForkJoinPool POOL = new ForkJoinPool(THREADS, ResumingThreads::newThread, null, true);

    private ResumingThreads() {}

    private static ForkJoinWorkerThread newThread(ForkJoinPool pool) {
        ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
        thread.setName("bloom-guard-resume-" + thread.getId());
        return thread;
    }

    /** Runs tasks with the current thread's class loader. */
    static Executor forThisCaller() {
        ClassLoader callers = Thread.currentThread().getContextClassLoader();
        return task -> POOL.execute(() -> {
            Thread thread = Thread.currentThread();
            ClassLoader own = thread.getContextClassLoader();
            thread.setContextClassLoader(callers);
            try {
                task.run();
            } finally {
                thread.setContextClassLoader(own);
            }
        });
    }
}
