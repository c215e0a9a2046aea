package dev.bloomguard.internal.engine;

import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.OpenCause;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** A guard's status, and the answers to an operator's questions. */
record GuardDiagnosis(
        CurrentState state,
        KeyHasher hasher,
        Decision decision,
        Confirmations confirmations,
        Reasons reasons,
        ScanOutcomes scans,
        Counters counters)
        implements Diagnosis {

    GuardStatus status() {
        State current = state.get();
        String whyNot = reasons.whyNotRejecting(current);
        String reason = whyNot == null ? "rejecting" : whyNot;
        String failure = scans.failure();
        if (failure != null && !reason.contains(failure)) {
            reason += "; the last rebuild failed and will be retried: " + failure;
        }
        return Status.of(current, whyNot == null, reason, counters);
    }

    @Override
    public String explain(Object key) {
        return switch (decision.decide(hasher.hash(key), () -> true, null)) {
            case FILTER_HAS_KEY -> "passed: the key may exist";
            case FILTER_LACKS_KEY ->
                state.get().mode() == GuardMode.SHADOW
                        ? "passed: shadow mode would have rejected it"
                        : "rejected: the filter lacks the key";
            case ASK_SOURCE -> explain(confirmations.await(List.of(key)).get(0));
            case UNINTERPRETABLE ->
                "open: the key format " + hasher.formatId() + " cannot interpret the key, which is a "
                        + key.getClass().getName();
            case OPEN ->
                "open: "
                        + Objects.requireNonNullElse(
                                reasons.whyNotRejecting(state.get()), "Redis did not vouch for the filter in time");
        };
    }

    private String explain(Confirmations.Answer answer) {
        return switch (answer.presence()) {
            case ABSENT -> "rejected: the source confirmed that the key is absent";
            case PRESENT -> "passed: the source has the key";
            case UNSURE ->
                switch (answer.cause()) {
                    case KEY -> "open: the source cannot be asked about such a key";
                    case TRANSACTION -> "open: the caller is in a transaction, and so does not wait for the source";
                    case EVENT_LOOP -> "open: the caller's thread must not wait for the source";
                    default ->
                        "open: "
                                + Objects.requireNonNullElse(
                                        reasons.whyNotConfirming(), "the source could not confirm the key");
                };
        };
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
    public Optional<Duration> filterAge() {
        return scans.filterAge();
    }
}
