package dev.bloomguard.internal.engine;

import static dev.bloomguard.key.KeyFormat.CANNOT_TELL;
import static java.util.Objects.requireNonNull;

import dev.bloomguard.GuardMode;
import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.MissMemory;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.internal.audit.Audit;
import dev.bloomguard.internal.audit.AuditSampler;
import dev.bloomguard.internal.audit.Finding;
import dev.bloomguard.internal.audit.Recheck;
import dev.bloomguard.internal.confirm.Confirmations;
import dev.bloomguard.internal.confirm.Confirmations.Answer;
import dev.bloomguard.internal.confirm.SourceClient;
import dev.bloomguard.internal.lookup.Counters;
import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.Decision;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.RecentOutcomes;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.lookup.State.Doubt;
import dev.bloomguard.internal.rebuild.LiveFilter;
import dev.bloomguard.internal.runtime.Scheduler;
import dev.bloomguard.internal.source.Presence;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the decision on a lookup: counts it, has it confirmed if need be, and picks rejections for the audit.
 *
 * <p>An absent key under the default sharing comes here twice. {@link #check} gets "ask the source" from the {@link
 * Decision}, and answers {@link Verdict#CONFIRM}. The guarded call then chooses how to wait, and calls {@link #confirm} or
 * {@link #confirmLater}, which turn the answer of {@link Confirmations} into {@link Verdict#REJECT}.
 *
 * @param mustAudit whether every rejection becomes an audit, as for a method whose miss has not been seen yet
 */
record Lookups(
        Settings settings,
        Scheduler scheduler,
        CurrentState state,
        KeyHasher hasher,
        LiveFilter filter,
        Decision decision,
        RecentOutcomes recent,
        SourceClient source,
        Confirmations confirmations,
        AuditSampler sampler,
        Recheck recheck,
        Audit audit,
        ProtectionCheck protection,
        Counters counters,
        BooleanSupplier callerMayWait,
        BooleanSupplier mustAudit)
        implements KeyChecks {

    @Override
    public KeyChecks auditingWhile(BooleanSupplier condition) {
        return new Lookups(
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
                callerMayWait,
                condition);
    }

    @Override
    public boolean audits() {
        return settings.auditOneIn() > 0;
    }

    boolean mightExist(@Nullable Object key) {
        long hash = hasher.hash(key);
        return passes(decision.decide(hash, callerMayWait, null), key, hash);
    }

    boolean mightExist(long key) {
        long hash = hasher.hashLong(key);
        Decision.Step step = decision.decide(hash, callerMayWait, null);
        // The key is boxed only if somebody may ask the source about it.
        return passes(step, step == Decision.Step.ASK_SOURCE || recheck.hasRoom() ? (Object) key : null, hash);
    }

    /** No method runs for such a lookup, so there is nothing to audit. */
    private boolean passes(Decision.Step step, @Nullable Object key, long hash) {
        Verdict verdict = verdict(step, key, hash, false);
        if (verdict == Verdict.CONFIRM) {
            verdict = verdict(requireNonNull(key), confirmations.awaitOrAskOwnConnection(key), false);
        }
        return verdict != Verdict.REJECT;
    }

    @Override
    public Verdict check(
            @Nullable Object key, long hash, BooleanSupplier mayWait, @Nullable BooleanSupplier rememberedMiss) {
        Decision.Step step = decide(key, hash, mayWait, rememberedMiss);
        // Where the filter may reject, a confirmation that finds a row is also evidence for the audit.
        boolean skips = step == Decision.Step.ASK_SOURCE && !settings.learnsWrites() && recent.expectsARow();
        return verdict(skips ? Decision.Step.FILTER_HAS_KEY : step, key, hash, true);
    }

    @Override
    public Verdict checkWithoutRejecting(@Nullable Object key, long hash, String why) {
        Decision.Step step = decision.decide(hash, () -> false, null);
        if (step != Decision.Step.FILTER_LACKS_KEY
                && step != Decision.Step.ASK_SOURCE
                && (step != Decision.Step.OPEN || !state.get().trusted())) {
            return verdict(step, key, hash, false);
        }
        return open(Answer.unsure(OpenCause.METHOD, why));
    }

    @Override
    public CompletableFuture<Boolean> areStillAbsent(
            String method, List<Object> keys, @Nullable BooleanSupplier rememberedMiss, boolean suspicious) {
        List<Decision.Step> steps = keys.stream()
                .map(key -> decide(key, hasher.hash(key), callerMayWait, rememberedMiss))
                .toList();
        boolean filterVouches = steps.stream().allMatch(Decision.Step.FILTER_LACKS_KEY::equals);
        if (steps.contains(Decision.Step.FILTER_HAS_KEY)
                || (filterVouches && !suspicious)
                || !keys.stream().allMatch(this::canConfirm)) {
            return CompletableFuture.completedFuture(filterVouches);
        }
        return confirmations.askForGuard(keys).thenApply(answers -> {
            boolean absent = true;
            for (int i = 0; i < answers.size(); i++) {
                Presence presence = answers.get(i).presence();
                if (presence == Presence.PRESENT && filterVouches) {
                    auditFound(method, List.of(keys.get(i)));
                }
                absent &= presence == Presence.ABSENT;
            }
            return absent;
        });
    }

    @Override
    public void countPassed() {
        counters.passed.increment();
    }

    private Decision.Step decide(
            @Nullable Object key, long hash, BooleanSupplier mayWait, @Nullable BooleanSupplier rememberedMiss) {
        Decision.Step step = decision.decide(hash, mayWait, rememberedMiss);
        if (step == Decision.Step.FILTER_HAS_KEY && recent.hasMissed(hash) && canConfirm(key)) {
            step = Decision.Step.ASK_SOURCE;
        } else if (step == Decision.Step.ASK_SOURCE && hash == CANNOT_TELL && recent.wasFound(key)) {
            step = Decision.Step.FILTER_HAS_KEY;
        }
        return step;
    }

    private boolean canConfirm(@Nullable Object key) {
        return key != null
                && state.get().mayConfirm()
                && source.canLookFor(key)
                && confirmations.whyNotConfirming() == null;
    }

    private Verdict verdict(Decision.Step step, @Nullable Object key, long hash, boolean mayAudit) {
        if (step == Decision.Step.FILTER_LACKS_KEY) {
            return reject(key, hash, mayAudit);
        }
        if (step == Decision.Step.FILTER_HAS_KEY) {
            return count(counters.passed, Verdict.PASS);
        }
        if (step == Decision.Step.ASK_SOURCE && key != null) {
            return Verdict.CONFIRM;
        }
        if (step == Decision.Step.UNINTERPRETABLE && key != null) {
            return open(Confirmations.unfit(key));
        }
        if (step != Decision.Step.OPEN) {
            return count(counters.open(OpenCause.KEY), Verdict.OPEN);
        }
        OpenCause cause = whyOpen();
        String unable = cause == OpenCause.CONFIRMATION ? confirmations.whySourceCannotConfirm() : null;
        return unable != null ? open(Answer.unsure(cause, unable)) : count(counters.open(cause), Verdict.OPEN);
    }

    private Verdict open(Answer unsure) {
        if (unsure.cause() != OpenCause.CONFIRMATION || !confirmations.arePaused()) {
            protection.passed(unsure.cause(), unsure.why());
        }
        return count(counters.open(unsure.cause()), Verdict.OPEN);
    }

    private Verdict reject(@Nullable Object key, long hash, boolean mayAudit) {
        if (state.get().mode() != GuardMode.ENFORCE) {
            return count(counters.rejected, Verdict.AUDIT);
        }
        if (mayAudit && (mustAudit.getAsBoolean() || sampler.picks())) {
            return count(counters.passed, Verdict.AUDIT);
        }
        if (recheck.hasRoom() && key != null) {
            recheck.add(key, hash);
        }
        return count(counters.rejected, Verdict.REJECT);
    }

    @Override
    public Verdict[] confirm(List<Object> keys) {
        return verdicts(keys, confirmations.await(keys));
    }

    @Override
    public CompletableFuture<Verdict[]> confirmLater(List<Object> keys) {
        return confirmations.start(keys).thenApply(answers -> verdicts(keys, answers));
    }

    private Verdict[] verdicts(List<Object> keys, List<Answer> answers) {
        recent.countInARow(keys.size() == 1 && answers.get(0).presence() == Presence.PRESENT);
        Verdict[] verdicts = new Verdict[keys.size()];
        Arrays.setAll(verdicts, i -> verdict(keys.get(i), answers.get(i), true));
        return verdicts;
    }

    private Verdict verdict(Object key, Answer answer, boolean mayAudit) {
        if (answer.equals(Confirmations.VOUCHED)) {
            return reject(key, hasher.hash(key), mayAudit);
        }
        if (answer.equals(Confirmations.LOGGED)) {
            return count(counters.passed, Verdict.PASS);
        }
        return switch (answer.presence()) {
            case ABSENT -> rejectConfirmed(mayAudit);
            // A row that only the caller's own transaction has shown may yet be rolled back, so nothing is learned.
            case PRESENT ->
                answer.cause() == OpenCause.TRANSACTION ? count(counters.passed, Verdict.PASS) : passFound(key);
            case UNSURE -> open(answer);
        };
    }

    private Verdict rejectConfirmed(boolean mayAudit) {
        State current = state.get();
        // The source may have lost the guard's trust while the caller waited.
        if (!current.mayConfirm()) {
            return count(counters.open(whyOpen()), Verdict.OPEN);
        }
        if (current.mode() == GuardMode.SHADOW) {
            return count(counters.confirmed, Verdict.AUDIT);
        }
        return mayAudit && (mustAudit.getAsBoolean() || sampler.picks())
                ? count(counters.passed, Verdict.AUDIT)
                : count(counters.confirmed, Verdict.REJECT);
    }

    private Verdict passFound(Object key) {
        State current = state.get();
        audit.confirmed(key, current.careful() || current.has(Doubt.AUDIT_CHECK));
        recent.confirmed(key);
        return count(counters.passed, Verdict.PASS);
    }

    /** The cause of a {@link Decision.Step#OPEN} that has just been decided. */
    private OpenCause whyOpen() {
        State current = state.get();
        Doubt doubt = current.firstDoubt();
        if (current.mode() == GuardMode.OFF) {
            return OpenCause.MODE;
        }
        if (doubt != null) {
            return doubt.cause;
        }
        return current.careful() || source.whyItCannotConfirm() != null ? OpenCause.CONFIRMATION : OpenCause.SHARING;
    }

    private static Verdict count(LongAdder counter, Verdict verdict) {
        counter.increment();
        return verdict;
    }

    @Override
    public long hash(@Nullable Object key) {
        return hasher.hash(key);
    }

    @Override
    public void countOpen(OpenCause cause, @Nullable Object key, String why) {
        long hash = hasher.hash(key);
        if (hash == CANNOT_TELL || !state.get().filter().mightContain(hash)) {
            protection.passed(cause, why);
        }
        counters.open(cause).increment();
    }

    @Override
    public void countOpenInTransaction(@Nullable Object key) {
        countOpen(OpenCause.TRANSACTION, key, confirmations.inTransaction().why());
    }

    @Override
    public void foundWhenOpen() {
        protection.found();
    }

    @Override
    public void missed(@Nullable Object key) {
        counters.falsePositives.increment();
        recent.countInARow(false);
        if (!source.canConfirm()) {
            return;
        }
        long hash = recent.hashOf(key);
        if (settings.learnsWrites()) {
            // A key that was just added must pass, since its writer may look for the row before the commit.
            filter.unlessWrittenAround(hash, scheduler.now(), () -> recent.missed(hash));
        } else {
            recent.missed(hash);
        }
    }

    @Override
    public void found(@Nullable Object key) {
        sampler.countFind();
        recent.found(key);
    }

    @Override
    public void auditFound(String method, List<Object> keys) {
        audit.report(Finding.Finder.METHOD, method, keys);
    }

    @Override
    public void register(MissMemory memory) {
        filter.register(memory);
    }

    @Override
    public long now() {
        return scheduler.now();
    }

    @Override
    public void remember(long hash, long callStart, Runnable store) {
        filter.unlessWrittenAround(hash, callStart, () -> {
            if (state.get().trusted()) {
                store.run();
            }
        });
    }
}
