package dev.bloomguard.internal.engine;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.internal.Announcer;
import java.lang.System.Logger.Level;

/** What a guard does when the audit has established that a row was written around it. */
final class Catches {

    private static final String OPEN_UNTIL_REBUILT =
            "passes every key: the audit found a row that was written around the guard; it rejects again after a rebuild";

    private final Scheduler scheduler;
    private final UnseenRows unseenRows;
    private final Carefulness carefulness;
    private final ScanSchedule schedule;
    private final Announcer announcer;
    private final GuardLog log;

    // Guarded by this.
    private final BackOff betweenScans = new BackOff(SECONDS.toNanos(5), MINUTES.toNanos(30));
    private long scanDelay;

    Catches(
            Settings settings,
            Scheduler scheduler,
            UnseenRows unseenRows,
            Carefulness carefulness,
            ScanSchedule schedule,
            Announcer announcer) {
        this.scheduler = scheduler;
        this.unseenRows = unseenRows;
        this.carefulness = carefulness;
        this.schedule = schedule;
        this.announcer = announcer;
        this.log = new GuardLog(settings.name());
    }

    /** For a source that can confirm. The scan only spares confirmations of the other rows that the writer has added. */
    synchronized void becomeCareful() {
        boolean isNew = carefulness.caught(0);
        announcer.announceCaught();
        if (isNew) {
            rebuildEverywhere();
            schedule.holdBack(scanDelay);
        }
    }

    /** For a source that cannot. */
    synchronized void openUntilScanned(Finding finding) {
        if (unseenRows.add(finding)) {
            log.write(Level.WARNING, OPEN_UNTIL_REBUILT);
            rebuildEverywhere();
        }
        schedule.holdBack(scanDelay);
    }

    private void rebuildEverywhere() {
        scanDelay = betweenScans.next(scheduler.now());
        announcer.rebuildEverywhere();
    }
}
