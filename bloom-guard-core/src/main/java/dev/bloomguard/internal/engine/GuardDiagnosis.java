package dev.bloomguard.internal.engine;

import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.filter.internal.Layers;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.OpenCause;
import dev.bloomguard.internal.confirm.Confirmations;
import dev.bloomguard.internal.lookup.Counters;
import dev.bloomguard.internal.lookup.CurrentState;
import dev.bloomguard.internal.lookup.Decision;
import dev.bloomguard.internal.lookup.KeyHasher;
import dev.bloomguard.internal.lookup.Settings;
import dev.bloomguard.internal.lookup.State;
import dev.bloomguard.internal.lookup.State.Doubt;
import dev.bloomguard.internal.rebuild.ScanOutcomes;
import dev.bloomguard.internal.source.KeyLog;
import dev.bloomguard.sharing.internal.Voucher;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A guard's status, and the answers to an operator's questions. */
record GuardDiagnosis(
        CurrentState state,
        KeyHasher hasher,
        Decision decision,
        Confirmations confirmations,
        Settings settings,
        Voucher voucher,
        ProtectionCheck protection,
        ScanOutcomes scans,
        Counters counters)
        implements Diagnosis {

    GuardStatus status() {
        State current = state.get();
        String whyNot = whyNotRejecting(current);
        String reason = whyNot == null ? "rejecting" : whyNot;
        String failure = scans.failure();
        if (failure != null && !reason.contains(failure)) {
            reason += "; the last rebuild failed and will be retried: " + failure;
        }
        Layers filter = current.filter();
        return new Status(
                current.mode(),
                whyNot == null,
                current.careful(),
                reason,
                filter.keys(),
                current.scanned() || filter.keys() > 0 ? filter.bytes() : 0,
                filter.currentErrorRate(),
                counters.rejected.sum(),
                counters.confirmed.sum(),
                counters.passed.sum(),
                counters.allOpen(),
                counters.falsePositives.sum(),
                counters.wrongRejections.sum(),
                counters.scans.sum(),
                Duration.ofNanos(counters.scanTime.sum()),
                counters.writerWaits.sum(),
                Duration.ofNanos(counters.writerWaitTime.sum()));
    }

    private record Status(
            GuardMode mode,
            boolean rejecting,
            boolean careful,
            String reason,
            long keys,
            long bytes,
            double errorRate,
            long rejected,
            long confirmed,
            long passed,
            long open,
            long falsePositives,
            long wrongRejections,
            long scans,
            Duration scanTime,
            long writerWaits,
            Duration writerWaitTime)
            implements GuardStatus {}

    /** Why the guard does not work as configured, in words for an operator; or null. */
    private @Nullable String whyNotRejecting(State current) {
        if (current.mode() == GuardMode.OFF) {
            return "the mode is off";
        }
        Doubt first = current.firstDoubt();
        String doubt = first != null ? current.doubts().get(first) : voucher.doubt(current.generation());
        if (!current.mayConfirm()) {
            return doubt;
        }
        boolean needsSource = doubt != null || current.careful() || !settings.filterMayReject();
        String trouble = needsSource ? confirmations.whyNotConfirming() : null;
        trouble = trouble != null ? trouble : protection.whyNotProtecting();
        String lead = doubt == null && current.mode() == GuardMode.SHADOW ? "the mode is shadow" : doubt;
        if (lead == null || trouble != null) {
            return lead == null ? trouble : lead + "; and " + trouble;
        }
        return current.mode() == GuardMode.ENFORCE && confirmations.arePossible()
                ? lead + "; meanwhile the source confirms absent keys"
                : lead;
    }

    @Override
    public String explain(Object key) {
        return switch (decision.decide(hasher.hash(key), () -> true, null)) {
            case FILTER_HAS_KEY -> "passed: the key may exist";
            case FILTER_LACKS_KEY -> explainRejection("the filter lacks the key");
            case ASK_SOURCE -> explain(confirmations.await(List.of(key)).get(0));
            case UNINTERPRETABLE ->
                "open: the key format " + hasher.formatId() + " cannot interpret the key, which is a "
                        + key.getClass().getName();
            case OPEN ->
                "open: "
                        + Objects.requireNonNullElse(
                                whyNotRejecting(state.get()), "Redis did not vouch for the filter in time");
        };
    }

    private String explain(Confirmations.Answer answer) {
        return switch (answer.presence()) {
            case ABSENT ->
                explainRejection(
                        answer.equals(Confirmations.VOUCHED)
                                ? "the filter lacks the key, and the key log has nothing new"
                                : "the source confirmed that the key is absent");
            case PRESENT -> "passed: the source has the key";
            case UNSURE -> {
                String trouble = answer.cause() == OpenCause.CONFIRMATION ? confirmations.whyNotConfirming() : null;
                yield "open: " + Objects.requireNonNullElse(trouble, answer.why());
            }
        };
    }

    /** The operator who asks is in no transaction, so the answer for the application's own callers may be another. */
    private String explainRejection(String ground) {
        if (state.get().mode() == GuardMode.SHADOW) {
            return "passed: shadow mode would have rejected it";
        }
        String unprotected = protection.whyNotProtecting();
        return unprotected == null ? "rejected: " + ground : "open: " + ground + ", but " + unprotected;
    }

    @Override
    public long open(OpenCause cause) {
        return counters.open(cause).sum();
    }

    @Override
    public long failedScans() {
        return counters.failedScans.sum();
    }

    @Override
    public long statements() {
        return counters.statements.sum();
    }

    @Override
    public long askedKeys() {
        return counters.askedKeys.sum();
    }

    @Override
    public long confirmationWaits() {
        return counters.confirmationWaits.sum();
    }

    @Override
    public Duration confirmationWaitTime() {
        return Duration.ofNanos(counters.confirmationWaitTime.sum());
    }

    @Override
    public String way() {
        KeyLog log = settings.keyLog();
        if (settings.filterMayReject()) {
            return "rejects absent keys by its filter, which learns new keys from "
                    + (log != null ? "the key log" : "the application's writes");
        }
        String why = log == null ? null : log.whyNotInUse();
        return "confirms absent keys with the database" + (why == null ? "" : ", because " + why);
    }

    @Override
    public long logReads() {
        return settings.keyLog() == null ? 0 : settings.keyLog().reads();
    }

    @Override
    public Optional<Duration> logBehind() {
        return Optional.ofNullable(settings.keyLog()).filter(KeyLog::isInUse).map(KeyLog::behind);
    }

    @Override
    public Optional<Duration> filterAge() {
        return scans.filterAge();
    }
}
