package dev.bloomguard.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.internal.Voucher;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a rebuild, in their order: ask for the key format, start the catch-up, let the instances settle, and get a
 * new filter. Where it has to wait, it gives its thread back and has itself run again.
 */
final class Rebuild implements ScanSchedule.Job {

    private static final long LOOK_AGAIN = MILLISECONDS.toNanos(100);

    private final Scheduler scheduler;
    private final ScanSchedule schedule;
    private final KeyHasher hasher;
    private final CatchUp catchUp;
    private final Voucher voucher;
    private final Scanner scanner;
    private final Attempts attempts;
    private final ScanOutcomes outcomes;

    // A guard runs one step of one rebuild at a time, so these need no lock.
    private @Nullable Long readySince;
    private @Nullable Attempt attempt;
    private boolean learnsEveryKey;

    Rebuild(
            Scheduler scheduler,
            ScanSchedule schedule,
            KeyHasher hasher,
            CatchUp catchUp,
            Voucher voucher,
            Scanner scanner,
            Attempts attempts,
            ScanOutcomes outcomes) {
        this.scheduler = scheduler;
        this.schedule = schedule;
        this.hasher = hasher;
        this.catchUp = catchUp;
        this.voucher = voucher;
        this.scanner = scanner;
        this.attempts = attempts;
        this.outcomes = outcomes;
    }

    @Override
    public void run() {
        try {
            Attempt.Progress progress = advance();
            if (progress != Attempt.Progress.WAITING) {
                reset();
            }
            if (progress == Attempt.Progress.COMPLETE) {
                if (learnsEveryKey) {
                    outcomes.foundNoUnseenWriter();
                }
                schedule.answerRequests(null);
            } else {
                schedule.resumeAfter(LOOK_AGAIN);
            }
        } catch (Throwable failure) {
            if (attempt == null) {
                schedule.takeRequests();
            }
            reset();
            outcomes.failed(failure);
            schedule.answerRequests(failure);
        }
    }

    private Attempt.Progress advance() throws Exception {
        if (attempt == null) {
            if (!isReady()) {
                return Attempt.Progress.WAITING;
            }
            schedule.takeRequests();
            attempt = attempts.begin();
        }
        return attempt.advance();
    }

    private boolean isReady() throws Exception {
        if (readySince == null) {
            // The instances settle only once they agree on the key format.
            learnsEveryKey = hasher.askSource();
            catchUp.start();
            readySince = scheduler.now();
        }
        return scanner.canBegin() && voucher.isReadyForScan(scheduler.now() - readySince);
    }

    private void reset() {
        scanner.abandon();
        readySince = null;
        attempt = null;
    }

    @Override
    public long progress() {
        return scanner.keysRead();
    }
}
