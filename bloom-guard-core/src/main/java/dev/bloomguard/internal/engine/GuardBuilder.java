package dev.bloomguard.internal.engine;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.KeySource;
import dev.bloomguard.QueryableKeySource;
import dev.bloomguard.filter.internal.Layout;
import dev.bloomguard.internal.Callers;
import dev.bloomguard.internal.Defaults;
import dev.bloomguard.internal.WrongRejectionListener;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.rebuild.NextFilter.FilterSize;
import dev.bloomguard.internal.runtime.GuardRuntime;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.KeyLog;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.internal.Unconnected;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects and checks a guard's settings, those that only the starter gives included. */
public final class GuardBuilder implements BloomGuard.Builder {

    private static final Duration LONGEST = Duration.ofDays(3650);
    private static final Duration LONGEST_CONFIRM_EVERY = Duration.ofMillis(500);

    private final String name;
    private @Nullable KeySource source;
    private double errorRate = Defaults.ERROR_RATE;
    private long expectedKeys = 1;
    private @Nullable KeyFormat format;
    private GuardMode mode = GuardMode.ENFORCE;
    private Duration rebuildEvery = Defaults.REBUILD_EVERY;
    private Duration overlap = Defaults.OVERLAP;
    private @Nullable KeySource recent;
    private Duration catchUpEvery = Defaults.CATCH_UP_EVERY;
    private Duration confirmEvery = Defaults.CONFIRM_EVERY;
    private int auditOneIn = Defaults.AUDIT_ONE_IN;
    private int auditsPerSecond = Defaults.AUDITS_PER_SECOND;
    private Sharing sharing = (learner, scheduler) -> Unconnected.ALONE.membership();
    private @Nullable KeyLog keyLog;
    private boolean scans = true;
    private Callers callers = Callers.UNKNOWN;
    private @Nullable Map<Long, Integer> recentOutcomes;
    private WrongRejectionListener listener = (guard, method, keys) -> {};
    private Supplier<Scheduler> schedulers = GuardRuntime.ofProcess()::newScheduler;

    public GuardBuilder(String name) {
        this.name = name;
    }

    @Override
    public GuardBuilder keys(KeySource source) {
        this.source = source;
        return this;
    }

    @Override
    public GuardBuilder errorRate(double errorRate) {
        this.errorRate = errorRate;
        return this;
    }

    @Override
    public GuardBuilder expectedKeys(long expectedKeys) {
        this.expectedKeys = expectedKeys;
        return this;
    }

    @Override
    public GuardBuilder keyFormat(KeyFormat format) {
        this.format = format;
        return this;
    }

    @Override
    public GuardBuilder mode(GuardMode mode) {
        this.mode = mode;
        return this;
    }

    @Override
    public GuardBuilder rebuildEvery(Duration interval) {
        this.rebuildEvery = interval;
        return this;
    }

    @Override
    public GuardBuilder overlap(Duration overlap) {
        this.overlap = overlap;
        return this;
    }

    @Override
    public GuardBuilder catchUp(KeySource recent, Duration every) {
        this.recent = recent;
        this.catchUpEvery = every;
        return this;
    }

    @Override
    public GuardBuilder audit(int oneIn, int maxPerSecond) {
        this.auditOneIn = oneIn;
        this.auditsPerSecond = maxPerSecond;
        return this;
    }

    @Override
    public GuardBuilder sharing(Sharing sharing) {
        this.sharing = sharing;
        return this;
    }

    @Override
    public GuardBuilder confirmEvery(Duration interval) {
        this.confirmEvery = interval;
        return this;
    }

    /** Makes a guard that never scans, not even when it is asked to rebuild. It needs {@link Sharing#database()}. */
    public GuardBuilder neverScan() {
        this.scans = false;
        return this;
    }

    /** Lets the filter reject while this log vouches for it. It needs {@link Sharing#database()}, and a scan. */
    public GuardBuilder keyLog(KeyLog log) {
        this.keyLog = log;
        return this;
    }

    public GuardBuilder callers(Callers callers) {
        this.callers = callers;
        return this;
    }

    /** A bounded, concurrent map in which the guard notes what became of the latest lookups of recent keys. */
    public GuardBuilder recentOutcomes(Map<Long, Integer> map) {
        this.recentOutcomes = map;
        return this;
    }

    public GuardBuilder onWrongRejection(WrongRejectionListener listener) {
        this.listener = listener;
        return this;
    }

    /** Where the guard gets its clock and threads, such as {@code runtime::newScheduler}. */
    public GuardBuilder schedulers(Supplier<Scheduler> schedulers) {
        this.schedulers = schedulers;
        return this;
    }

    @Override
    public BloomGuard build() {
        try {
            return new Guard(settings(), mode, sharing, schedulers.get());
        } catch (IllegalArgumentException invalid) {
            throw new IllegalArgumentException("Guard '" + name + "': " + invalid.getMessage(), invalid);
        }
    }

    private Settings settings() {
        if (source == null) {
            throw new IllegalArgumentException("It has no source. Give it one with keys(..).");
        }
        require(!name.isBlank(), "The name must not be blank.");
        Layout.check(expectedKeys, errorRate);
        FilterSize.layoutFor(expectedKeys, errorRate).checkFitsHeap();
        require(auditOneIn >= 0, "The audit's one-in must be positive, or 0 for no audit.");
        require(auditOneIn == 0 || auditsPerSecond > 0, "The audit's max-per-second must be at least 1.");
        boolean learnsWrites = !sharing.equals(Sharing.database());
        require(
                learnsWrites || source instanceof QueryableKeySource,
                "Sharing through the database needs a source that can be asked about keys. Implement QueryableKeySource.");
        require(scans || !learnsWrites, "Only a guard that shares through the database can do without a scan.");
        require(
                !confirmEvery.isNegative() && confirmEvery.compareTo(LONGEST_CONFIRM_EVERY) <= 0,
                "The longest wait for more callers, confirm.every, must be from 0 to 500 ms, such as 5ms, but is "
                        + confirmEvery + ".");
        return new Settings(
                name,
                source,
                format,
                errorRate,
                expectedKeys,
                learnsWrites,
                keyLog,
                scans,
                rebuildEvery.isZero() ? 0 : nanos(rebuildEvery, "The time between rebuilds"),
                nanos(overlap, "The overlap"),
                recent,
                nanos(catchUpEvery, "The time between catch-ups"),
                confirmEvery.toNanos(),
                auditOneIn,
                auditsPerSecond,
                callers,
                recentOutcomes,
                listener);
    }

    private static long nanos(Duration duration, String what) {
        require(
                duration.compareTo(Duration.ZERO) > 0 && duration.compareTo(LONGEST) <= 0,
                what + " must be positive and at most ten years, but is " + duration + ".");
        return duration.toNanos();
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
