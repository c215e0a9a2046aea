package dev.bloomguard;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Picks the rejections to audit: at random, and no more than so many a second, since a flood must stay cheap. */
final class AuditSampler {

    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final Scheduler scheduler;
    private final int perSecond;
    private final long threshold;
    private volatile long exhaustedUntil;
    private long secondEndsAt;
    private int taken;

    AuditSampler(Settings settings, Scheduler scheduler) {
        this.scheduler = scheduler;
        this.perSecond = settings.auditsPerSecond();
        this.threshold = settings.auditOneIn() == 0 ? 0 : (1L << 32) / settings.auditOneIn();
    }

    boolean picks() {
        return Integer.toUnsignedLong(ThreadLocalRandom.current().nextInt()) < threshold
                && scheduler.now() >= exhaustedUntil
                && take();
    }

    private synchronized boolean take() {
        long now = scheduler.now();
        if (now >= secondEndsAt) {
            secondEndsAt = now + SECOND;
            taken = 0;
        }
        if (++taken >= perSecond) {
            exhaustedUntil = secondEndsAt;
        }
        return taken <= perSecond;
    }
}
