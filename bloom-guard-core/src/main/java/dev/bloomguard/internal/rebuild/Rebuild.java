package dev.bloomguard.internal.rebuild;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.rebuild.Scanner.Preparation;
import dev.bloomguard.internal.rebuild.handover.HandOver;
import dev.bloomguard.internal.rebuild.handover.HandOverStore;
import dev.bloomguard.internal.rebuild.handover.ScanResult;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.ConfirmingSource;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.sharing.internal.Voucher;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a rebuild, in their order: ask for the key format, start the catch-up, let the instances settle, and get a
 * new filter. Where it has to wait, it gives its thread back and has itself run again.
 *
 * <p>A small source is simply scanned. For a large one the instances take turns, and share each scan through a {@link HandOver}.
 */
public final class Rebuild implements ScanSchedule.Job {

    /** From this many keys on, a scan is worth sharing between instances. */
    private static final long LARGE = 1_000_000;

    /** A scan of so few keys takes little but round trips, so at start-up it need not wait for the scans of other guards. */
    private static final long TINY = 10_000;

    private static final long LOOK_AGAIN = MILLISECONDS.toNanos(100);

    private static final int TRIES_WITHOUT_QUEUE = 3;
    private static final long LEAST_PATIENCE = SECONDS.toNanos(5);
    private static final int SCANS_OF_PATIENCE = 20;

    private final Settings settings;
    private final Scheduler scheduler;
    private final ScanSchedule schedule;
    private final KeyHasher hasher;
    private final CatchUp catchUp;
    private final Voucher voucher;
    private final Scanner scanner;
    private final @Nullable HandOver handOver;
    private final ScanOutcomes outcomes;

    // A guard runs one step of one rebuild at a time, so these need no lock.
    private @Nullable Long readySince;
    private @Nullable Preparation preparation;
    private long estimatedKeys;
    private int failuresInARow;
    private long scanAloneAt;
    private boolean learnsEveryKey;

    /** @param store null if the guard has no other instances to share a scan with */
    public Rebuild(
            Settings settings,
            Scheduler scheduler,
            ScanSchedule schedule,
            KeyHasher hasher,
            CatchUp catchUp,
            Voucher voucher,
            Scanner scanner,
            @Nullable HandOverStore store,
            ScanOutcomes outcomes) {
        this.scheduler = scheduler;
        this.schedule = schedule;
        this.hasher = hasher;
        this.catchUp = catchUp;
        this.voucher = voucher;
        this.scanner = scanner;
        this.settings = settings;
        this.handOver = store == null ? null : new HandOver(store, scheduler);
        this.outcomes = outcomes;
    }

    @Override
    public Lane lane() {
        boolean isTiny = estimatedKeys > 0 && estimatedKeys <= TINY && !scanner.hasScanned();
        return readySince == null || isTiny ? Lane.PROBE : Lane.SCAN;
    }

    @Override
    public void run() {
        boolean probes = readySince == null;
        try {
            if (advance()) {
                reset();
                if (learnsEveryKey) {
                    outcomes.foundNoUnseenWriter();
                }
                schedule.answerRequests(null);
            } else {
                schedule.resumeAfter(probes ? 0 : LOOK_AGAIN);
            }
        } catch (Throwable failure) {
            if (preparation == null) {
                schedule.takeRequests();
            }
            reset();
            outcomes.failed(failure);
            schedule.answerRequests(failure);
        }
    }

    /** Does what can be done now, which may be the whole scan. Returns whether the new filter serves. */
    private boolean advance() throws Exception {
        if (preparation == null) {
            if (!isReady()) {
                return false;
            }
            schedule.takeRequests();
            long generation = voucher.beginScan();
            NextFilter next = isShared()
                    ? new NextFilter(settings, scheduler)
                    : new NextFilter(settings, scheduler, estimatedKeys);
            preparation = scanner.prepare(generation, next);
        }
        if (isShared()) {
            return shareScan(requireNonNull(handOver), preparation);
        }
        scan(preparation, OptionalLong::empty);
        return true;
    }

    private boolean isShared() {
        return handOver != null && Math.max(estimatedKeys, settings.expectedKeys()) >= LARGE;
    }

    private boolean isReady() throws Exception {
        if (readySince == null) {
            if (settings.keyLog() != null) {
                settings.keyLog().prepareScan();
            }
            // The instances settle only once they agree on the key format.
            learnsEveryKey = hasher.askSource();
            catchUp.start();
            estimatedKeys = scanner.estimateKeys();
            readySince = scheduler.now();
            // The scan waits for its turn in its own lane.
            return false;
        }
        return scanner.canBegin() && voucher.isReadyForScan(scheduler.now() - readySince);
    }

    private ScanResult scan(Preparation prepared, Supplier<OptionalLong> sharedTime) throws Exception {
        long began = scheduler.now();
        ScanResult result = prepared.scan(estimatedKeys);
        outcomes.scanned(result.filter(), began, sharedTime.get());
        return result;
    }

    private boolean shareScan(HandOver queue, Preparation prepared) throws Exception {
        if (voucher.beginScan() != prepared.generation()) {
            // Nothing would vouch for the filter, and the others are about to ask for a new one too.
            reset();
            return false;
        }
        HandOver.Step step;
        try {
            step = queue.poll(kind(), !prepared.mustSeeRows());
            failuresInARow = 0;
        } catch (IOException failure) {
            if (!hasWaitedEnough(queue)) {
                return false;
            }
            warn("scans for itself, since it cannot share a scan", failure);
            scan(prepared, OptionalLong::empty);
            return true;
        }
        if (step == HandOver.Step.SCAN) {
            offer(queue, scan(prepared, queue::sharedTime));
            return true;
        }
        return step == HandOver.Step.TAKE && takeOver(queue, prepared);
    }

    /**
     * A queue that has never worked is given up at once. If Redis has just gone away, all instances have lost it together,
     * so each waits for a time of its own, or they would all scan at once.
     */
    private boolean hasWaitedEnough(HandOver queue) {
        if (failuresInARow++ == 0) {
            long spread = SCANS_OF_PATIENCE * outcomes.lastDuration();
            long patience = LEAST_PATIENCE + ThreadLocalRandom.current().nextLong(spread + 1);
            scanAloneAt = scheduler.now() + (queue.sharedTime().isPresent() ? patience : 0);
        }
        return failuresInARow >= TRIES_WITHOUT_QUEUE && scheduler.now() >= scanAloneAt;
    }

    private void offer(HandOver queue, ScanResult result) {
        try {
            queue.offer(result);
        } catch (IOException failure) {
            warn("could not hand its filter over, so the others scan in turn", failure);
        }
    }

    private boolean takeOver(HandOver queue, Preparation prepared) {
        long began = scheduler.now();
        try {
            outcomes.tookOver(prepared.takeOver(queue.take()), began, queue.sharedTime());
            return true;
        } catch (IOException failure) {
            warn("could not take over a filter, and waits for the next", failure);
            return false;
        }
    }

    private void warn(String event, IOException cause) {
        settings.log().write(Level.WARNING, event + ": " + cause.getMessage());
    }

    private String kind() {
        String query = settings.source() instanceof ConfirmingSource own ? own.scanQuery() : "";
        return Long.toHexString(
                KeyFormat.exact().hash(List.of(query, hasher.formatId(), Double.toString(settings.errorRate()))));
    }

    private void reset() {
        scanner.abandon();
        if (handOver != null) {
            handOver.leave();
        }
        readySince = null;
        preparation = null;
        failuresInARow = 0;
    }

    @Override
    public long progress() {
        return scanner.keysRead();
    }
}
