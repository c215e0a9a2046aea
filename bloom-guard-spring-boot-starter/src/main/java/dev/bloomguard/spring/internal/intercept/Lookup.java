package dev.bloomguard.spring.internal.intercept;

import dev.bloomguard.internal.KeyChecks;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.internal.Verdict;
import dev.bloomguard.spring.internal.returns.Confirmation;
import dev.bloomguard.spring.internal.returns.ReturnType;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * What the calls of one guarded method have in common, whether they have one key or many.
 *
 * @param method its name, for the report of a wrong rejection
 * @param boundToThread whether a call must run on its caller's thread
 */
record Lookup(
        KeyChecks guard,
        String method,
        ReturnType returns,
        Rejections rejections,
        Predicate<MethodInvocation> boundToThread) {

    /** What a call does once it has the final verdict on each key that needed confirming. */
    @FunctionalInterface
    interface Sequel {

        @Nullable
        Object run(Verdict[] verdicts) throws Throwable;
    }

    @Nullable
    Object passInDoubt(MethodInvocation call, OpenCause cause) throws Throwable {
        guard.countOpen(cause);
        return returns.proceed(call);
    }

    /** Reports that the method found a row for at least one of these keys, which the guard took for absent. */
    void auditFound(List<Object> keys) {
        guard.auditFound(method, keys);
    }

    /** A key that an outer method's audit is looking for must reach this method. */
    Verdict allowForAudits(Verdict verdict, @Nullable Object key) {
        if ((verdict != Verdict.REJECT && verdict != Verdict.CONFIRM) || !Audits.include(key)) {
            return verdict;
        }
        if (verdict == Verdict.REJECT) {
            return Verdict.AUDIT;
        }
        guard.countOpen(OpenCause.SOURCE);
        return Verdict.OPEN;
    }

    /** Has the source asked about these keys, and then goes on with the call. */
    @Nullable
    Object confirm(MethodInvocation call, List<Object> keys, Sequel sequel) throws Throwable {
        return returns.after(new Confirmation() {
            @Override
            public boolean isBoundToThread() {
                return boundToThread.test(call);
            }

            @Override
            public Rest await() {
                return restWith(guard.confirm(keys));
            }

            @Override
            public CompletableFuture<Rest> start() {
                return guard.confirmLater(keys).thenApply(this::restWith);
            }

            @Override
            public Rest passInTransaction() {
                keys.forEach(key -> guard.countOpen(OpenCause.TRANSACTION));
                return restWith(Collections.nCopies(keys.size(), Verdict.OPEN).toArray(Verdict[]::new));
            }

            private Rest restWith(Verdict[] verdicts) {
                return () -> sequel.run(verdicts);
            }
        });
    }
}
