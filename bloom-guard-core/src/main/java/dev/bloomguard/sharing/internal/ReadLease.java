package dev.bloomguard.sharing.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.jspecify.annotations.Nullable;

/** The reading half of a {@link Member}: when a scan may begin, and when its filter may reject. */
final class ReadLease {

    /** The generation of a scan that began too early. Nothing confirms it. */
    static final long NO_GENERATION = -1;

    /** An exchange that began at this time was settled, and left nothing unread. */
    record Confirmation(long generation, long startedAt) {}

    private final Learner learner;
    private final long lease;
    private volatile @Nullable Confirmation confirmation;
    private long generation;
    private long scanned = NO_GENERATION;
    private long scanNotBefore;
    private boolean mayScan;

    ReadLease(Learner learner, ProtocolSettings terms) {
        this.learner = learner;
        this.lease = Member.shortened(terms.lease().toNanos());
    }

    /** The latest confirmation of that generation, or null if none is in sight. Needs no lock. */
    @Nullable
    Confirmation confirmation(long ofGeneration) {
        Confirmation latest = confirmation;
        return latest != null && latest.generation == ofGeneration ? latest : null;
    }

    boolean vouches(Confirmation latest, long callStart) {
        return callStart - latest.startedAt <= lease;
    }

    long beginScan() {
        if (!mayScan) {
            scanned = NO_GENERATION;
            return NO_GENERATION;
        }
        scanned = generation;
        return generation;
    }

    boolean mayScan() {
        return mayScan;
    }

    boolean awaitsTrimmedRows(long now) {
        return now < scanNotBefore;
    }

    void startGeneration() {
        generation++;
        mayScan = false;
        suspend();
    }

    void suspend() {
        confirmation = null;
    }

    void read(Reply reply, boolean settled, long startedAt, long now) {
        if (reply.missedAt() != 0) {
            startGeneration();
            // The rows of the missed keys may still be uncommitted, and then no scan would see them.
            long age = MILLISECONDS.toNanos(reply.now() - reply.missedAt() - 1);
            scanNotBefore = now + learner.overlap().toNanos() - Member.shortened(age);
        }
        if (!settled || awaitsTrimmedRows(now)) {
            suspend();
        } else if (!reply.unread()) {
            mayScan = true;
            confirmation = new Confirmation(generation, startedAt);
            if (scanned != generation) {
                // Repeated until the scan begins, since a guard drops requests that come just ahead of another scan.
                learner.rebuild();
            }
        }
    }
}
