package dev.bloomguard.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.KeyWrites;
import dev.bloomguard.internal.audit.Audit;
import dev.bloomguard.internal.audit.AuditSampler;
import dev.bloomguard.internal.audit.ConfirmOnlyPeriod;
import dev.bloomguard.internal.audit.Recheck;
import dev.bloomguard.internal.audit.UnseenRows;
import dev.bloomguard.internal.confirm.Confirmations;
import dev.bloomguard.internal.confirm.Confirmer;
import dev.bloomguard.internal.confirm.LogVouching;
import dev.bloomguard.internal.confirm.SourceClient;
import dev.bloomguard.internal.lookup.Counters;
import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.Decision;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.RecentOutcomes;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.lookup.State.Doubt;
import dev.bloomguard.internal.rebuild.CatchUp;
import dev.bloomguard.internal.rebuild.LiveFilter;
import dev.bloomguard.internal.rebuild.Rebuild;
import dev.bloomguard.internal.rebuild.ScanOutcomes;
import dev.bloomguard.internal.rebuild.ScanSchedule;
import dev.bloomguard.internal.rebuild.Scanner;
import dev.bloomguard.internal.rebuild.Writes;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.KeyLog;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.internal.Announcer;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;
import dev.bloomguard.sharing.internal.Voucher;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Puts the parts of a guard together, each from those before it, and hands every call to the part whose job it is. */
final class Guard implements BloomGuard, GuardParts {

    private static final long SHORTEST_UPKEEP_INTERVAL = MILLISECONDS.toNanos(10);

    private final Settings settings;
    private final Scheduler scheduler;
    private final CurrentState state;
    private final GuardMode configuredMode;
    private final KeyHasher hasher;
    private final LiveFilter filter;
    private final ScanSchedule schedule;
    private final SourceClient source;
    private final Confirmer confirmer;
    private final UnseenRows unseenRows;
    private final ConfirmOnlyPeriod confirmOnly;
    private final Announcer announcer;
    private final Writes writes;
    private final Scanner scanner;
    private final Rebuild rebuild;
    private final Lookups lookups;
    private final GuardDiagnosis diagnosis;

    Guard(Settings settings, GuardMode mode, Sharing sharing, Scheduler scheduler) {
        this.settings = settings;
        this.scheduler = scheduler;
        this.configuredMode = mode;
        Counters counters = new Counters();

        // The filter, and the ways in which keys get into it.
        state = new CurrentState(settings, State.initial(LiveFilter.emptyHint(settings), mode));
        hasher = new KeyHasher(settings, scheduler, state);
        schedule = new ScanSchedule(settings, scheduler);
        ScanOutcomes outcomes = new ScanOutcomes(settings, scheduler, state, schedule, counters);
        filter = new LiveFilter(settings, scheduler, state, hasher, schedule);
        CatchUp catchUp = new CatchUp(settings, scheduler, hasher, filter, state);

        // Confirmation.
        source = new SourceClient(settings.source(), scheduler, counters);
        confirmer = new Confirmer(settings, scheduler, hasher, source);
        KeyLog log = settings.keyLog();
        Confirmations confirmations = new Confirmations(
                settings.callers(),
                scheduler,
                source,
                confirmer,
                log == null ? null : new LogVouching(log, state, hasher),
                counters);
        unseenRows = new UnseenRows(settings, scheduler, state, confirmer);
        confirmOnly = new ConfirmOnlyPeriod(settings, scheduler, state, schedule);

        // The other instances.
        Membership membership = sharing.join(new SharingLearner(), scheduler);
        Voucher voucher = log != null ? log : membership.voucher();
        announcer = membership.announcer();
        writes = new Writes(settings, scheduler, hasher, filter, announcer, counters);

        // The audit.
        Audit audit = new Audit(
                settings,
                scheduler,
                state,
                hasher,
                source,
                filter,
                new Audit.Arrivals(writes, voucher, catchUp),
                new Audit.Remedies(unseenRows, confirmOnly, schedule, announcer),
                counters);
        Recheck recheck = new Recheck(settings, scheduler, hasher, source, confirmer, audit);
        AuditSampler sampler = new AuditSampler(settings, scheduler, source);

        // Scans.
        scanner = new Scanner(settings, state, hasher, filter, List.of(writes, unseenRows, confirmOnly));
        rebuild = new Rebuild(
                settings, scheduler, schedule, hasher, catchUp, voucher, scanner, membership.handOver(), outcomes);

        // Lookups.
        Decision decision = new Decision(
                state, hasher, voucher, source::canConfirm, log == null ? null : confirmations::callerHasNotWritten);
        RecentOutcomes recent = new RecentOutcomes(hasher, settings.recentOutcomes());
        filter.register(recent);
        ProtectionCheck protection = new ProtectionCheck(settings.name(), scheduler, counters);
        lookups = new Lookups(
                settings,
                scheduler,
                state,
                hasher,
                filter,
                decision,
                recent,
                source,
                confirmations,
                sampler,
                recheck,
                audit,
                protection,
                counters,
                settings.callers()::mayBlock,
                () -> false);
        diagnosis = new GuardDiagnosis(
                state, hasher, decision, confirmations, settings, voucher, protection, outcomes, counters);

        if (log != null) {
            log.follow(filter::addLogged, schedule::requestForNewGeneration);
        }
        scheduler.every(ProtectionCheck.INTERVAL, protection::review);
        scheduler.every(Math.max(settings.overlap() / 4, SHORTEST_UPKEEP_INTERVAL), () -> {
            writes.keepOpenWritesAlive();
            filter.dropOldKeys();
        });
    }

    @Override
    public String name() {
        return settings.name();
    }

    @Override
    public boolean mightExist(@Nullable Object key) {
        return lookups.mightExist(key);
    }

    @Override
    public boolean mightExist(long key) {
        return lookups.mightExist(key);
    }

    @Override
    public void add(@Nullable Object key) {
        if (key != null) {
            writes.addAndShare(key);
        }
    }

    @Override
    public CompletableFuture<Void> rebuild() {
        return settings.scans() ? schedule.requestNow(rebuild) : CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> rebuildEverywhere() {
        scanner.outdate();
        announcer.rebuildEverywhere();
        return rebuild();
    }

    @Override
    public CompletableFuture<Void> trustAgain() {
        confirmOnly.endWithNextScan();
        schedule.forgetMissedKeys();
        state.clear(Doubt.KEEPS_MISSING_KEYS);
        unseenRows.forgetAll();
        announcer.announceTrust();
        return rebuild();
    }

    @Override
    public void mode(GuardMode mode) {
        state.change(it -> it.withMode(mode));
        if (mode == GuardMode.OFF) {
            unseenRows.forgetAll();
        }
    }

    @Override
    public CompletableFuture<Void> modeEverywhere(@Nullable GuardMode mode) {
        return announcer.announceMode(mode == null ? null : mode.name());
    }

    @Override
    public GuardStatus status() {
        return diagnosis.status();
    }

    @Override
    public void close() {
        if (state.raise(Doubt.CLOSED, "the guard is closed")) {
            schedule.close(new IllegalStateException("Guard '" + name() + "' is closed."));
            scheduler.close();
            if (settings.keyLog() != null) {
                settings.keyLog().close();
            }
            confirmer.close();
            announcer.close(writes.anyOpen());
        }
    }

    @Override
    public KeyChecks checks() {
        return lookups;
    }

    @Override
    public KeyWrites writes() {
        return writes;
    }

    @Override
    public Diagnosis diagnosis() {
        return diagnosis;
    }

    @Override
    public void prepare() {
        hasher.tryToAskSource();
    }

    /** The guard, as the sharing protocol sees it. */
    private final class SharingLearner implements Learner {
        @Override
        public String name() {
            return settings.name();
        }

        @Override
        public Duration overlap() {
            return Duration.ofNanos(settings.overlap());
        }

        @Override
        public String formatId() {
            return hasher.sharedFormatId();
        }

        @Override
        public void learn(long[] hashes) {
            filter.addFromOthers(hashes);
        }

        @Override
        public void rebuild() {
            schedule.requestForNewGeneration();
        }

        @Override
        public void obeyMode(@Nullable String mode) {
            // A mode that only a later release knows is ignored.
            for (GuardMode known : GuardMode.values()) {
                if (mode == null ? known == configuredMode : known.name().equals(mode)) {
                    mode(known);
                }
            }
        }

        @Override
        public void turnCareful(Duration sinceCaught) {
            // A guard that cannot confirm would pass every key for a day. The rebuild that a catch brings has to do for
            // it.
            if (source.canConfirm()) {
                confirmOnly.caught(sinceCaught.toNanos());
            }
        }

        @Override
        public void trustAgain() {
            schedule.forgetMissedKeys();
            boolean keptMissingKeys = state.has(Doubt.KEEPS_MISSING_KEYS);
            state.clear(Doubt.KEEPS_MISSING_KEYS);
            if (confirmOnly.endWithNextScan() || keptMissingKeys) {
                schedule.request(0);
            }
        }
    }
}
