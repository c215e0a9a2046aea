package dev.bloomguard;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.State.Doubt;
import dev.bloomguard.sharing.internal.Membership;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Follows up a row that was found although the filter lacked its key. The guard opens at once. If no racing write,
 * other instance or catch-up then explains the key, it is a wrong rejection, and the guard stays open until a scan has
 * seen that key.
 */
final class Audit {

    private static final int MAX_FINDINGS = 1_000;
    private static final long RECHECK = MILLISECONDS.toNanos(100);
    private static final long FIRST_BACK_OFF = SECONDS.toNanos(5);
    private static final long LAST_BACK_OFF = MINUTES.toNanos(30);

    private static final String CHECKING = "the audit found a row that the filter lacks, and is checking why";
    private static final String GAP =
            "the audit found a row that was written around the guard; it rejects again after a rebuild";
    private static final String WRONG_SOURCE = "the audit found a row that a new scan lacks too, so the source does not"
            + " see every row; fix it and rebuild, or if that row was deleted, switch the mode off and on";

    private final Settings settings;
    private final Scheduler scheduler;
    private final RebuildTimer timer;
    private final KnownKeys known;
    private final Membership membership;
    private final Writes writes;
    private final CatchUp catchUp;
    private final Counters counters;
    private final List<Finding> unchecked = new ArrayList<>();
    private final List<Finding> gaps = new ArrayList<>();
    private long backOff;
    private long calmAt;

    Audit(
            Settings settings,
            Scheduler scheduler,
            RebuildTimer timer,
            KnownKeys known,
            Membership membership,
            Writes writes,
            CatchUp catchUp,
            Counters counters) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.timer = timer;
        this.known = known;
        this.membership = membership;
        this.writes = writes;
        this.catchUp = catchUp;
        this.counters = counters;
    }

    /** At least one of these keys has a row. */
    private record Finding(List<Long> hashes, long at) {}

    synchronized void found(long[] hashes) {
        Arrays.stream(hashes).forEach(known::forgetMisses);
        Finding finding = new Finding(Arrays.stream(hashes).boxed().toList(), scheduler.now());
        if (hashes.length == 0 || isKnown(finding) || unchecked.size() == MAX_FINDINGS) {
            return;
        }
        if (known.state().mode() != GuardMode.SHADOW) {
            known.doubt(Doubt.AUDIT_CHECK, CHECKING);
        }
        unchecked.add(finding);
        if (unchecked.size() == 1) {
            checkAfter(0);
        }
    }

    synchronized void forgetGaps() {
        gaps.clear();
        known.doubt(Doubt.AUDIT_GAP, null);
    }

    private void checkAfter(long delay) {
        var unused = scheduler.after(delay, this::check);
    }

    private void check() {
        List<Finding> findings;
        synchronized (this) {
            findings = List.copyOf(unchecked);
        }
        boolean nothingToWaitFor =
                !writes.anyAwaitsItsKey(findings.get(findings.size() - 1).at())
                        && membership.confirms(known.state().generation(), true)
                        && catchUp.run();
        boolean patienceIsOver = scheduler.now() - findings.get(0).at() > settings.overlap();
        if (nothingToWaitFor || patienceIsOver || findings.stream().allMatch(this::isKnown)) {
            judge(findings);
        } else {
            checkAfter(RECHECK);
        }
    }

    private synchronized void judge(List<Finding> findings) {
        for (Finding finding : findings) {
            if (!isKnown(finding)) {
                counters.wrongRejections.increment();
                finding.hashes().forEach(known::addCommitted);
                if (known.state().mode() == GuardMode.ENFORCE) {
                    openUntilScanned(finding);
                }
            }
        }
        unchecked.subList(0, findings.size()).clear();
        if (unchecked.isEmpty()) {
            known.doubt(Doubt.AUDIT_CHECK, null);
        } else {
            checkAfter(RECHECK);
        }
    }

    private void openUntilScanned(Finding finding) {
        gaps.add(finding);
        if (known.doubt(Doubt.AUDIT_GAP, GAP)) {
            Guard.log(Level.WARNING, settings, "passes every key: " + GAP, null);
            long now = scheduler.now();
            backOff = now >= calmAt ? 0 : Math.min(LAST_BACK_OFF, Math.max(FIRST_BACK_OFF, 2 * backOff));
            calmAt = now + backOff + LAST_BACK_OFF;
            membership.rebuildEverywhere();
        }
        timer.backOff(backOff);
    }

    private boolean isKnown(Finding finding) {
        return finding.hashes().stream().anyMatch(known.state().filter()::mightContain);
    }

    synchronized Search beginSearch() {
        return new Search(List.copyOf(gaps));
    }

    /** Looks for the keys of the gaps in one scan. The new filter cannot tell, since it is given those keys anyway. */
    final class Search {

        private final List<Finding> sought;
        private final Set<Long> unseen = ConcurrentHashMap.newKeySet();

        private Search(List<Finding> sought) {
            this.sought = sought;
            sought.forEach(finding -> unseen.addAll(finding.hashes()));
        }

        void see(long hash) {
            if (!sought.isEmpty()) {
                unseen.remove(hash);
            }
        }

        void end() {
            synchronized (Audit.this) {
                gaps.removeIf(gap -> sought.contains(gap) && !unseen.containsAll(gap.hashes()));
                if (gaps.isEmpty()) {
                    known.doubt(Doubt.AUDIT_GAP, null);
                } else if (gaps.stream().anyMatch(sought::contains)) {
                    known.doubt(Doubt.AUDIT_GAP, WRONG_SOURCE);
                    Guard.log(Level.WARNING, settings, "passes every key: " + WRONG_SOURCE, null);
                }
            }
        }
    }
}
