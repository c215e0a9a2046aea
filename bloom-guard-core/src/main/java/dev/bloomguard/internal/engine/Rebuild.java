package dev.bloomguard.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.internal.Voucher;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a rebuild, in their order: ask for the key format, start the catch-up, let the instances settle, and scan.
 * Where it has to wait, it gives its thread back and has itself run again.
 */
final class Rebuild implements ScanSchedule.Job {

    private static final long LOOK_AGAIN = MILLISECONDS.toNanos(50);

    private final Scheduler scheduler;
    private final ScanSchedule schedule;
    private final KeyHasher hasher;
    private final CatchUp catchUp;
    private final Voucher voucher;
    private final Scanner scanner;
    private final ScanOutcomes outcomes;

    /** When the first two steps of the current rebuild were done, or null. A guard runs one rebuild at a time. */
    private @Nullable Long preparedAt;

    Rebuild(
            Scheduler scheduler,
            ScanSchedule schedule,
            KeyHasher hasher,
            CatchUp catchUp,
            Voucher voucher,
            Scanner scanner,
            ScanOutcomes outcomes) {
        this.scheduler = scheduler;
        this.schedule = schedule;
        this.hasher = hasher;
        this.catchUp = catchUp;
        this.voucher = voucher;
        this.scanner = scanner;
        this.outcomes = outcomes;
    }

    @Override
    public void run() {
        CompletableFuture<Void> requests = null;
        try {
            if (!isReady()) {
                schedule.postpone(LOOK_AGAIN);
                return;
            }
            preparedAt = null;
            long generation = voucher.beginScan();
            requests = schedule.takeRequests();
            long began = scheduler.now();
            outcomes.completed(scanner.scan(generation), began);
            requests.complete(null);
        } catch (Throwable failure) {
            preparedAt = null;
            requests = requests == null ? schedule.takeRequests() : requests;
            outcomes.failed(failure);
            requests.completeExceptionally(failure);
        }
    }

    private boolean isReady() throws Exception {
        if (preparedAt == null) {
            // The instances settle only once they agree on the key format.
            hasher.askSource();
            catchUp.start();
            preparedAt = scheduler.now();
        }
        return scanner.canBegin() && voucher.isReadyForScan(scheduler.now() - preparedAt);
    }

    @Override
    public long progress() {
        return scanner.keysRead();
    }
}
