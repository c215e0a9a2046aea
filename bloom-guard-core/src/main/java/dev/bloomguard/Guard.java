package dev.bloomguard;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;

import dev.bloomguard.State.Doubt;
import dev.bloomguard.internal.GuardAccess;
import dev.bloomguard.internal.MissMemory;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.internal.Write;
import dev.bloomguard.sharing.Sharing;
import dev.bloomguard.sharing.internal.Learner;
import dev.bloomguard.sharing.internal.Membership;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Decides on keys, and ties together the parts that keep the filter true. */
final class Guard implements BloomGuard, GuardAccess {

    private static final Logger LOG = System.getLogger(BloomGuard.class.getName());
    private static final long NEW_EPOCH_JITTER = TimeUnit.MILLISECONDS.toNanos(250);

    private final Settings settings;
    private final Scheduler scheduler;
    private final Counters counters = new Counters();
    private final RebuildTimer timer;
    private final KnownKeys known;
    private final Hasher hasher;
    private final Membership membership;
    private final Writes writes;
    private final AuditSampler sampler;
    private final Audit audit;
    private final Rebuild rebuild;

    Guard(Settings settings, GuardMode mode, Sharing sharing, Scheduler scheduler) {
        this.settings = settings;
        this.scheduler = scheduler;
        timer = new RebuildTimer(scheduler, this::runRebuild);
        known = new KnownKeys(settings, mode, scheduler, timer);
        hasher = new Hasher(settings, known);
        membership = sharing.join(new SharedSide());
        writes = new Writes(settings, scheduler, hasher, known, membership, counters);
        CatchUp catchUp = new CatchUp(settings, scheduler, hasher, known);
        sampler = new AuditSampler(settings, scheduler);
        audit = new Audit(settings, scheduler, timer, known, membership, writes, catchUp, counters);
        rebuild = new Rebuild(settings, scheduler, timer, hasher, known, membership, writes, catchUp, audit, counters);
        scheduler.every(Math.max(settings.overlap() / 4, TimeUnit.SECONDS.toNanos(1)), known::dropOldKeys);
    }

    static void log(Level level, Settings settings, String event, @Nullable Throwable cause) {
        LOG.log(level, "Guard '" + settings.name() + "' " + event, cause);
    }

    private Verdict decide(State state, long hash, BooleanSupplier mayWait, @Nullable BooleanSupplier rememberedMiss) {
        if (!state.trusted() || hash == CANNOT_TELL) {
            return Verdict.OPEN;
        }
        if (mightExist(state, hash, rememberedMiss)) {
            return Verdict.PASS;
        }
        if (membership == Alone.INSTANCE) {
            return Verdict.REJECT;
        }
        // Only a would-be rejection asks, so a present key never costs a call to Redis.
        boolean confirmed = membership.confirms(state.generation(), false)
                || (mayWait.getAsBoolean() && membership.confirms(state.generation(), true));
        if (!confirmed || !isCurrent(state)) {
            return Verdict.OPEN;
        }
        // The key may have arrived with the exchange that confirmed.
        return mightExist(state, hash, rememberedMiss) ? Verdict.PASS : Verdict.REJECT;
    }

    @SuppressWarnings("ReferenceEquality") // Every change makes a new state.
    private boolean isCurrent(State state) {
        return known.state() == state;
    }

    private static boolean mightExist(State state, long hash, @Nullable BooleanSupplier rememberedMiss) {
        return state.filter().mightContain(hash) && (rememberedMiss == null || !rememberedMiss.getAsBoolean());
    }

    @Override
    public Verdict check(long hash, BooleanSupplier mayWait, @Nullable BooleanSupplier rememberedMiss) {
        State state = known.state();
        Verdict verdict = decide(state, hash, mayWait, rememberedMiss);
        if (verdict == Verdict.REJECT && state.mode() == GuardMode.ENFORCE && sampler.picks()) {
            counters.passed.increment();
            return Verdict.AUDIT;
        }
        return count(verdict) == Verdict.REJECT && state.mode() == GuardMode.SHADOW ? Verdict.AUDIT : verdict;
    }

    @Override
    public boolean mightExist(@Nullable Object key) {
        return passes(hasher.hash(key));
    }

    @Override
    public boolean mightExist(long key) {
        return passes(hasher.hashLong(key));
    }

    private boolean passes(long hash) {
        State state = known.state();
        return count(decide(state, hash, () -> true, null)) != Verdict.REJECT || state.mode() == GuardMode.SHADOW;
    }

    private Verdict count(Verdict verdict) {
        (verdict == Verdict.REJECT ? counters.rejected : verdict == Verdict.PASS ? counters.passed : counters.open)
                .increment();
        return verdict;
    }

    @Override
    public String explain(Object key) {
        State state = known.state();
        long hash = hasher.hash(key);
        Verdict verdict = decide(state, hash, () -> true, null);
        String reason = whyNotRejecting(state);
        if (verdict == Verdict.PASS) {
            return "passed: the key may exist";
        }
        if (verdict == Verdict.REJECT) {
            return state.mode() == GuardMode.SHADOW
                    ? "passed: shadow mode would have rejected it"
                    : "rejected: the filter lacks the key";
        }
        if (hash == CANNOT_TELL && state.trusted()) {
            return "open: the key format " + hasher.formatId() + " cannot interpret the key";
        }
        return "open: " + (reason != null ? reason : "the other instances did not confirm in time");
    }

    @Override
    public GuardStatus status() {
        State state = known.state();
        return Status.of(state, whyNotRejecting(state), counters);
    }

    private @Nullable String whyNotRejecting(State state) {
        if (state.mode() == GuardMode.OFF) {
            return "the mode is off";
        }
        String doubt = state.trusted()
                ? membership.doubt(state.generation())
                : state.doubts().values().iterator().next();
        return doubt == null && state.mode() == GuardMode.SHADOW ? "the mode is shadow" : doubt;
    }

    @Override
    public String name() {
        return settings.name();
    }

    @Override
    public long hash(@Nullable Object key) {
        return hasher.hash(key);
    }

    @Override
    public void add(@Nullable Object key) {
        if (key != null) {
            writes.addAndShare(key);
        }
    }

    @Override
    public Write write() {
        return writes.begin();
    }

    @Override
    public CompletableFuture<Void> rebuild() {
        return timer.requestNow();
    }

    @Override
    public CompletableFuture<Void> rebuildEverywhere() {
        known.outdate();
        membership.rebuildEverywhere();
        return rebuild();
    }

    private void runRebuild() {
        rebuild.run();
    }

    @Override
    public void prepare() {
        hasher.tryToAskSource();
    }

    @Override
    public void mode(GuardMode mode) {
        known.update(state -> state.with(mode));
        if (mode == GuardMode.OFF) {
            audit.forgetGaps();
        }
    }

    @Override
    public void found(long... hashes) {
        audit.found(hashes);
    }

    @Override
    public void countOpen() {
        counters.open.increment();
    }

    @Override
    public void countFalsePositive() {
        counters.falsePositives.increment();
    }

    @Override
    public void register(MissMemory memory) {
        known.register(memory);
    }

    @Override
    public long now() {
        return scheduler.now();
    }

    @Override
    public void remember(long hash, long callStart, Runnable store) {
        known.remember(hash, callStart, store);
    }

    @Override
    public void close() {
        if (known.doubt(Doubt.CLOSED, "the guard is closed")) {
            timer.close(new IllegalStateException("Guard '" + name() + "' is closed."));
            scheduler.close();
            membership.close(writes.anyOpen());
        }
    }

    /** The guard, as the sharing protocol sees it. */
    private final class SharedSide implements Learner {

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
            return hasher.formatId();
        }

        @Override
        public void learn(long[] hashes) {
            known.add(hashes);
        }

        @Override
        public void rebuild() {
            timer.request(ThreadLocalRandom.current().nextLong(NEW_EPOCH_JITTER));
        }
    }
}
