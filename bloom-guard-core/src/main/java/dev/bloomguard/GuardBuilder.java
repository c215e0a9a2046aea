package dev.bloomguard;

import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.filter.internal.Layout;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.sharing.Sharing;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Collects and checks a guard's settings. */
final class GuardBuilder implements BloomGuard.Builder {

    private static final Duration LONGEST = Duration.ofDays(3650);

    private final String name;
    private @Nullable KeySource source;
    private double errorRate = 0.001;
    private long expectedKeys = 1;
    private @Nullable KeyFormat format;
    private GuardMode mode = GuardMode.ENFORCE;
    private Duration rebuildEvery = Duration.ofHours(6);
    private Duration overlap = Duration.ofSeconds(60);
    private @Nullable KeySource recent;
    private Duration catchUpEvery = Duration.ofSeconds(5);
    private int auditOneIn = 100;
    private int auditsPerSecond = 10;
    private Sharing sharing = learner -> Alone.INSTANCE;

    GuardBuilder(String name) {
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
    public BloomGuard build() {
        return build(new ThreadScheduler(name));
    }

    Guard build(Scheduler scheduler) {
        try {
            return new Guard(settings(), mode, sharing, scheduler);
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
        Layers.layout(NextFilter.capacityFor(expectedKeys, 0), errorRate, 0).checkFitsHeap();
        require(auditOneIn >= 0, "The audit's one-in must be positive, or 0 for no audit.");
        require(auditOneIn == 0 || auditsPerSecond > 0, "The audit's max-per-second must be at least 1.");
        return new Settings(
                name,
                source,
                format,
                errorRate,
                expectedKeys,
                rebuildEvery.isZero() ? 0 : nanos(rebuildEvery, "The time between rebuilds"),
                nanos(overlap, "The overlap"),
                recent,
                nanos(catchUpEvery, "The time between catch-ups"),
                auditOneIn,
                auditsPerSecond);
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
