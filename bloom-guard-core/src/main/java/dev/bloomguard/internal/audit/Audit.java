package dev.bloomguard.internal.audit;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.bloomguard.GuardMode;
import dev.bloomguard.internal.confirm.Confirmer;
import dev.bloomguard.internal.confirm.SourceClient;
import dev.bloomguard.internal.lookup.Counters;
import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.lookup.State.Doubt;
import dev.bloomguard.internal.rebuild.CatchUp;
import dev.bloomguard.internal.rebuild.LiveFilter;
import dev.bloomguard.internal.rebuild.ScanSchedule;
import dev.bloomguard.internal.rebuild.Writes;
import dev.bloomguard.internal.runtime.BackOff;
import dev.bloomguard.internal.runtime.Lane;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.sharing.internal.Announcer;
import dev.bloomguard.sharing.internal.Voucher;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Follows up a row that was found although the filter lacked its key, by an audited call, the {@link Recheck} or a
 * confirmation.
 *
 * <p>Say that the filter of a guard under {@code sharing: redis} lacks the key 42, and an audited call finds its row. The
 * filter is in doubt at once. The key may still be on its way, from a write that races with the call, from another instance
 * or from the catch-up, so the audit waits until each of those has had its chance. If the key has not come by then, the row
 * was written around the guard. That is a wrong rejection: it is counted, logged and published, and the guard begins a
 * {@link ConfirmOnlyPeriod}. A guard that cannot confirm passes every key until it has scanned.
 *
 * <p>The source may not see the row either, for example if it reads another tenant's table. {@link UnseenRows} finds that
 * out, under every sharing.
 */
public final class Audit {
    private static final int MAX_FINDINGS = 1_000;
    private static final long CHECK_AGAIN = MILLISECONDS.toNanos(100);
    private static final String CHECKING = "the audit found a row that the filter lacks, and is checking why";

    private static final String OPEN_UNTIL_REBUILT =
            "passes every key: the audit found a row that was written around the guard; it rejects again after a rebuild";

    private static final long LOG_INTERVAL = MINUTES.toNanos(1);

    /** The regular ways in which a key reaches the filter. */
    public record Arrivals(Writes writes, Voucher voucher, CatchUp catchUp) {}

    /** What the audit sets in motion when a row was written around the guard. */
    public record Remedies(
            UnseenRows unseenRows, ConfirmOnlyPeriod confirmOnly, ScanSchedule schedule, Announcer announcer) {}

    private final Settings settings;
    private final Scheduler scheduler;
    private final CurrentState state;
    private final KeyHasher hasher;
    private final SourceClient source;
    private final LiveFilter filter;
    private final Arrivals arrivals;
    private final Remedies remedies;
    private final Counters counters;

    /** @param confirmable whether the source can be asked about the finding's keys */
    private record Case(Finding finding, boolean confirmable) {}

    // Guarded by this.
    private final List<Case> unchecked = new ArrayList<>();
    private final Map<String, Long> loggedAt = new HashMap<>();

    // Guarded by itself.
    private final BackOff betweenScans = new BackOff(SECONDS.toNanos(5), MINUTES.toNanos(30));
    private long scanDelay;

    public Audit(
            Settings settings,
            Scheduler scheduler,
            CurrentState state,
            KeyHasher hasher,
            SourceClient source,
            LiveFilter filter,
            Arrivals arrivals,
            Remedies remedies,
            Counters counters) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.state = state;
        this.hasher = hasher;
        this.source = source;
        this.filter = filter;
        this.arrivals = arrivals;
        this.remedies = remedies;
        this.counters = counters;
    }

    /** At least one of the keys has a row, and the guard has rejected them or would have. */
    public void report(Finding.Finder finder, @Nullable String method, List<Object> keys) {
        List<Long> hashes = keys.stream().map(hasher::hash).toList();
        hashes.forEach(filter::forgetMisses);
        boolean confirmable = source.canConfirm()
                && keys.size() <= Confirmer.MOST_KEYS
                && keys.stream().allMatch(source::canLookFor);
        if (!keys.isEmpty()) {
            followUp(new Finding(finder, method, List.copyOf(keys), hashes, scheduler.now()), confirmable);
        }
    }

    /**
     * A confirmation has found the key.
     *
     * @param suspicious whether the guard is careful or is checking a finding. The key then goes through the audit, since
     *     learning it at once would hide that it was written around the guard.
     */
    public void confirmed(Object key, boolean suspicious) {
        long hash = hasher.hash(key);
        if (suspicious) {
            report(Finding.Finder.CONFIRMATION, null, List.of(key));
        } else if (hash != CANNOT_TELL) {
            filter.addCommitted(hash);
        }
    }

    private void followUp(Finding finding, boolean confirmable) {
        if (isKnown(finding)) {
            return;
        }
        // A filter in doubt is expected to lack keys. Such a key was rejected by a confirmation, if at all.
        boolean blamesFilter = !confirmable || filterShouldBeComplete();
        if (confirmable && finding.finder == Finding.Finder.METHOD) {
            Runnable whenAbsent = blamesFilter ? () -> {} : () -> reportWrongRejection(finding);
            if (state.get().mode() == GuardMode.ENFORCE) {
                remedies.unseenRows.addAndAsk(finding, whenAbsent);
            } else if (!blamesFilter) {
                remedies.unseenRows.askOnce(finding, whenAbsent);
            }
        }
        if (!blamesFilter || !enqueue(new Case(finding, confirmable))) {
            learn(finding);
        }
    }

    private synchronized boolean enqueue(Case next) {
        if (unchecked.size() == MAX_FINDINGS) {
            return false;
        }
        if (state.get().mode() != GuardMode.SHADOW && next.finding.finder != Finding.Finder.CONFIRMATION) {
            state.raise(Doubt.AUDIT_CHECK, CHECKING);
        }
        unchecked.add(next);
        if (unchecked.size() == 1) {
            scheduler.run(Lane.BACKGROUND, this::check);
        }
        return true;
    }

    private void check() {
        List<Case> cases;
        synchronized (this) {
            cases = List.copyOf(unchecked);
        }
        long waited = scheduler.now() - cases.get(0).finding.at;
        if (hadEveryChance(cases.get(cases.size() - 1).finding.at)
                || waited > settings.overlap()
                || (settings.keyLog() != null && !filterShouldBeComplete())
                || cases.stream().allMatch(it -> isKnown(it.finding))) {
            cases.forEach(this::judge);
            close(cases);
        } else {
            scheduler.runAfter(CHECK_AGAIN, Lane.BACKGROUND, this::check);
        }
    }

    private void judge(Case checked) {
        Finding finding = checked.finding;
        if (isKnown(finding)) {
            // The source may never see that row, since its transaction can still roll back.
            remedies.unseenRows.settle(List.of(finding));
            return;
        }
        if (settings.keyLog() != null && !filterShouldBeComplete()) {
            // The log has lost the guard's trust meanwhile, and the scan that follows will bring such rows.
            learn(finding);
            return;
        }
        if (finding.finder != Finding.Finder.CONFIRMATION) {
            reportWrongRejection(finding);
        }
        learn(finding);
        if (state.get().mode() != GuardMode.ENFORCE) {
            return;
        }
        if (checked.confirmable) {
            confirmFromNowOn();
        } else {
            passUntilScanned(finding);
        }
    }

    /** The scan only spares confirmations of the other rows that the writer has added. */
    private void confirmFromNowOn() {
        synchronized (betweenScans) {
            boolean isNew = remedies.confirmOnly.caught(0);
            remedies.announcer.announceCaught();
            if (isNew) {
                rebuildEverywhere();
                remedies.schedule.holdBack(scanDelay);
            }
        }
    }

    private void passUntilScanned(Finding finding) {
        synchronized (betweenScans) {
            if (remedies.unseenRows.add(finding)) {
                settings.log().write(Level.WARNING, OPEN_UNTIL_REBUILT);
                rebuildEverywhere();
            }
            remedies.schedule.holdBack(scanDelay);
        }
    }

    private void rebuildEverywhere() {
        scanDelay = betweenScans.next(scheduler.now());
        remedies.announcer.rebuildEverywhere();
    }

    private synchronized void close(List<Case> judged) {
        unchecked.subList(0, judged.size()).clear();
        if (unchecked.isEmpty()) {
            state.clear(Doubt.AUDIT_CHECK);
        } else {
            scheduler.runAfter(CHECK_AGAIN, Lane.BACKGROUND, this::check);
        }
    }

    private void learn(Finding finding) {
        finding.hashes.stream().filter(hash -> hash != CANNOT_TELL).forEach(filter::addCommitted);
    }

    private boolean isKnown(Finding finding) {
        return finding.isIn(state.get().filter());
    }

    /** Whether the filter should have had the key of any committed row, so that one which it lacks calls for a reason. */
    private boolean filterShouldBeComplete() {
        State current = state.get();
        return settings.filterMayReject()
                && current.doubts().keySet().stream().allMatch(it -> it == Doubt.AUDIT_CHECK || it == Doubt.UNSEEN_ROW)
                && arrivals.voucher.doubt(current.generation()) == null;
    }

    /** Whether every key that was written regularly before that time has arrived by now. It may block. */
    private boolean hadEveryChance(long time) {
        return !arrivals.writes.anyAwaitsItsKey(time)
                && arrivals.voucher.vouches(state.get().generation(), true)
                && arrivals.catchUp.run();
    }

    /** Gives whoever looks for the cause something to go on. Only the listener sees the key. */
    private void reportWrongRejection(Finding finding) {
        counters.wrongRejections.increment();
        String finder = Objects.requireNonNullElse(finding.method, "the recheck of rejected keys");
        if (mayLog(finder)) {
            settings.log()
                    .write(
                            Level.WARNING,
                            "lacked the key of a row that exists, which was found by " + finder
                                    + ". Something writes around"
                                    + " the guard, or its source does not see every row. This is logged once a minute");
        }
        scheduler.run(Lane.BACKGROUND, () -> settings.listener().found(settings.name(), finding.method, finding.keys));
    }

    private synchronized boolean mayLog(String finder) {
        Long last = loggedAt.get(finder);
        if (last != null && scheduler.now() - last < LOG_INTERVAL) {
            return false;
        }
        loggedAt.put(finder, scheduler.now());
        return true;
    }
}
