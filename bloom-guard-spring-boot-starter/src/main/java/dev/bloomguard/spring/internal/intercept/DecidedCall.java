package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.Verdict;
import dev.bloomguard.key.KeyFormat;
import dev.bloomguard.spring.internal.annotated.Supertypes;
import dev.bloomguard.spring.internal.intercept.expression.ManyKeys;
import dev.bloomguard.spring.internal.intercept.returns.Outcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * One call of a guarded method, from the verdicts on its keys to its end. A single key is a list of one.
 *
 * <pre>
 * PASS      the filter has the key: the method runs, and the guard hears whether it found a row
 * CONFIRM   the filter lacks the key but may be out of date: the source is asked, and its answer is the next verdict
 * REJECT    the key does not exist: the method does not get it, and does not run if no other key is left
 * AUDIT     a rejection that is checked: the method runs, and its result is compared with a rejection for {@link MissCheck}
 * OPEN      the guard cannot tell: the method runs as if unguarded
 * </pre>
 *
 * <p>Rejections and audits take place behind the application's advice. The verdicts hold once, and for these arguments. If the
 * advice proceeds again or with others, the guard decides afresh.
 */
final class DecidedCall implements Outcome {

    /** How Spring and JPA say that there is no transaction. */
    private static final Set<String> NO_TRANSACTION = Set.of(
            "org.springframework.transaction.TransactionUsageException",
            "jakarta.persistence.TransactionRequiredException");

    private static final CompletableFuture<Boolean> RETURNED = CompletableFuture.completedFuture(true);

    final MethodInvocation call;
    final InnerAdvice advice;
    final MissCheck.Variant variant;
    private final GuardedCall plan;

    /** What the key expression gave: one key, or a collection of them. */
    private final @Nullable Object given;

    /** The verdict on a key that the method gets although the guard takes it for absent. */
    private final Verdict suspect;

    /** Whether a row that the method finds can be believed. Until it has matched, that may be just how it misses. */
    private final boolean believed;

    // Set by carryOut. Once the method runs, they cover only the keys that it gets.
    private List<@Nullable Object> keys = List.of();
    private Verdict[] verdicts;
    private RememberedMisses.@Nullable Call memory;

    /** Null unless the method's result is to be compared with a rejection of these arguments. */
    private Object @Nullable [] comparedArguments;

    /** Completes when the advice has returned, so that its transaction has ended. */
    private CompletableFuture<Boolean> returned = RETURNED;

    /** @param watched whether absent keys pass only because the method has not missed as a rejection would */
    @SuppressWarnings("NullAway.Init")
    DecidedCall(
            GuardedCall plan,
            MethodInvocation call,
            InnerAdvice advice,
            MissCheck.Variant variant,
            @Nullable Object given,
            boolean watched) {
        this.plan = plan;
        this.call = call;
        this.advice = advice;
        this.variant = variant;
        this.given = given;
        suspect = watched ? Verdict.OPEN : Verdict.AUDIT;
        believed = variant.hasMatched();
    }

    @Nullable
    Object carryOut(List<@Nullable Object> keys, Verdict[] verdicts, RememberedMisses.@Nullable Call memory)
            throws Throwable {
        this.keys = keys;
        this.verdicts = verdicts;
        this.memory = memory;
        if (count(Verdict.CONFIRM) == 0) {
            return rejectOrRun();
        }
        MethodInterceptor toCache = advice.caches() && isSingle() ? plan.repeats.toCache(call, advice) : null;
        if (toCache != null) {
            plan.guard.countPassed();
            return toCache.invoke(call);
        }
        return plan.returns.confirm(variant.checks, keysWith(Verdict.CONFIRM), call, confirmed -> {
            for (int i = 0, next = 0; i < verdicts.length; i++) {
                verdicts[i] = verdicts[i] == Verdict.CONFIRM ? confirmed[next++] : verdicts[i];
            }
            return rejectOrRun();
        });
    }

    private @Nullable Object rejectOrRun() throws Throwable {
        int rejected = count(Verdict.REJECT);
        boolean audited = count(suspect) > 0;
        if (rejected == 0) {
            // To some methods no keys at all mean every row, so a call without keys passes too.
            return audited ? behindAdvice(this::audit) : plan.returns.proceed(call, this);
        }
        List<@Nullable Object> allKeys = keys;
        Verdict[] allVerdicts = verdicts;
        if (rejected == allKeys.size()) {
            return reject(rest -> plan.batch.fill(plan.reject(rest, InnerAdvice.NONE), allKeys, allVerdicts));
        }
        MethodInterceptor method = audited ? this::audit : rest -> plan.returns.proceed(rest, this);
        if (leaveOutRejectedKeys(rejected)) {
            Object kept = plan.batch.inPlaceOf(Objects.requireNonNull(given), keys);
            // Validation and the application's advice see all the caller's keys.
            return kept == null
                    ? plan.returns.proceed(call)
                    : behindAdvice(rest -> plan.batch.fill(plan.batch.with(kept, rest, method), allKeys, allVerdicts));
        }
        return audited ? behindAdvice(method) : method.invoke(call);
    }

    /** Returns false if the method must get all its keys. The rejected ones are then suspects like any that is audited. */
    private boolean leaveOutRejectedKeys(int rejected) {
        if (!plan.batch.narrows) {
            Arrays.setAll(verdicts, i -> verdicts[i] == Verdict.REJECT ? Verdict.AUDIT : verdicts[i]);
            return false;
        }
        Verdict[] keptVerdicts = new Verdict[verdicts.length - rejected];
        List<@Nullable Object> keptKeys = new ArrayList<>(keptVerdicts.length);
        for (int i = 0; i < verdicts.length; i++) {
            if (verdicts[i] != Verdict.REJECT) {
                keptVerdicts[keptKeys.size()] = verdicts[i];
                keptKeys.add(keys.get(i));
            }
        }
        keys = keptKeys;
        verdicts = keptVerdicts;
        return true;
    }

    private @Nullable Object audit(MethodInvocation rest) throws Throwable {
        comparedArguments = variant.isTrusted() ? null : rest.getArguments().clone();
        return suspect == Verdict.AUDIT
                ? variant.audit(rest, same -> plan.returns.proceed(same, this))
                : plan.returns.proceed(rest, this);
    }

    /** For a step that runs the method. */
    private @Nullable Object behindAdvice(MethodInterceptor step) throws Throwable {
        returned = new CompletableFuture<>();
        try {
            return advice.aroundMethod(call, once(step));
        } finally {
            returned.complete(true);
        }
    }

    /** For a step that stands in for the method. */
    private @Nullable Object reject(MethodInterceptor step) throws Throwable {
        if (advice.isSkippedWhole()) {
            return step.invoke(call);
        }
        MethodInterceptor once = once(step);
        MethodInterceptor noteRow = rest -> plan.returns.proceed(rest, (end, value, failure) -> {
            long hash = plan.guard.hash(given);
            if (end == End.FOUND && hash != KeyFormat.CANNOT_TELL && variant.hasMatched()) {
                plan.foundByAdvice.put(hash, true);
            }
        });
        try {
            return advice.aroundStandIn(call, end -> once.invoke(advice.toMethod(call, end.getArguments(), noteRow)));
        } catch (RuntimeException failure) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
            boolean lacksTransaction = Supertypes.include(cause.getClass(), NO_TRANSACTION)
                    || "Transaction synchronization is not active".equals(cause.getMessage());
            if (!lacksTransaction || !advice.losesTransaction()) {
                throw failure;
            }
            plan.adviceByBean.block(
                    call,
                    "has advice that needs its transaction, which a rejection does not begin; guard a method without that advice");
            return plan.returns.proceed(call);
        }
    }

    private MethodInterceptor once(MethodInterceptor step) {
        if (!advice.isOfApplication()) {
            return step;
        }
        Object[] arguments = call.getArguments().clone();
        Object decidedOn = contentOf(given);
        AtomicBoolean used = new AtomicBoolean();
        return plan.returns.onEachUse(
                rest -> !used.getAndSet(true) && isUnchanged(rest.getArguments(), arguments, decidedOn)
                        ? step.invoke(rest)
                        : plan.decide(rest, InnerAdvice.NONE));
    }

    /** Advice may replace an argument, or change the key inside one. */
    private boolean isUnchanged(Object[] now, Object[] before, @Nullable Object decidedOn) {
        try {
            return IntStream.range(0, before.length).allMatch(i -> now[i] == before[i])
                    && Objects.deepEquals(contentOf(plan.expression.read(now, null)), decidedOn);
        } catch (Throwable unreadable) {
            return false;
        }
    }

    private static @Nullable Object contentOf(@Nullable Object key) {
        return key != null && ManyKeys.canReadAgain(key) ? ManyKeys.listOf(key) : key;
    }

    @Override
    public boolean awaitsEnd() {
        return comparedArguments != null;
    }

    @Override
    public void ended(End end, @Nullable Object value, @Nullable Throwable failure) {
        if (end != End.UNCLEAR) {
            IntPredicate hasRow =
                    end == End.MISSED ? i -> false : isSingle() ? i -> true : plan.batch.rowsIn(value, keys);
            if (hasRow != null) {
                tellGuard(hasRow);
            } else if (plan.batch.hasAnyRow(value)) {
                tellGuardOfSomeRow();
            }
        }
        Object[] arguments = comparedArguments;
        if (arguments != null) {
            Boolean like = isSingle()
                    ? (Boolean) plan.returns.isLikeRejection(value, failure, arguments)
                    : plan.batch.isLikeRejection(value, failure, arguments, keys, i -> verdicts[i] == suspect);
            // A row that a method finds once it is believed has just been reported, as one that the guard lacks.
            if (like != null && (like ? !believed : !(believed && end == End.FOUND))) {
                learn(like, value, failure);
            }
        }
    }

    private void tellGuard(IntPredicate hasRow) {
        for (int i = 0; i < verdicts.length; i++) {
            Object key = keys.get(i);
            boolean found = hasRow.test(i);
            if (verdicts[i] == Verdict.PASS && found) {
                plan.guard.found(key);
            } else if (verdicts[i] == Verdict.PASS) {
                plan.guard.missed(key);
                if (memory != null) {
                    memory.remember();
                }
            } else if (found && believed && verdicts[i] == Verdict.AUDIT && key != null) {
                plan.guard.auditFound(plan.name, List.of(key));
            } else if (found && believed) {
                plan.guard.foundWhenOpen();
            }
        }
    }

    /** For a result that does not show which of the keys had a row. */
    private void tellGuardOfSomeRow() {
        if (count(Verdict.PASS) > 0) {
            plan.guard.found(keys.size() == 1 ? keys.get(0) : null);
        } else if (believed && !keys.isEmpty() && count(Verdict.AUDIT) == keys.size()) {
            plan.guard.auditFound(plan.name, keysWith(Verdict.AUDIT));
        }
    }

    /** Only keys that are still absent after the call show how the method misses. */
    private void learn(boolean like, @Nullable Object value, @Nullable Throwable failure) {
        if (suspect == Verdict.OPEN) {
            variant.watched(like);
        } else if (like || !MissCheck.isOutage(failure)) {
            var unused = returned.thenCompose(done -> plan.callerMaySeeUnknownRows()
                            ? CompletableFuture.completedFuture(false)
                            : plan.guard.areStillAbsent(plan.name, keysWith(Verdict.AUDIT), memory, !like))
                    .thenAccept(stillAbsent -> {
                        if (stillAbsent) {
                            variant.missed(like, value, failure);
                        }
                    });
        }
    }

    @SuppressWarnings("ReferenceEquality") // A collection is never its own first element.
    private boolean isSingle() {
        return keys.size() == 1 && keys.get(0) == given;
    }

    private int count(Verdict wanted) {
        int count = 0;
        for (Verdict verdict : verdicts) {
            count += verdict == wanted ? 1 : 0;
        }
        return count;
    }

    private List<Object> keysWith(Verdict wanted) {
        List<Object> matching = new ArrayList<>();
        for (int i = 0; i < verdicts.length; i++) {
            Object key = keys.get(i);
            if (verdicts[i] == wanted && key != null) {
                matching.add(key);
            }
        }
        return matching;
    }
}
