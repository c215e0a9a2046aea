package dev.bloomguard.spring.internal.actuate;

import static dev.bloomguard.spring.internal.actuate.GuardActuatorAutoConfiguration.spelled;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.bloomguard.BloomGuard;
import dev.bloomguard.GuardMode;
import dev.bloomguard.GuardStatus;
import dev.bloomguard.internal.Diagnosis;
import dev.bloomguard.internal.GuardParts;
import dev.bloomguard.internal.OpenCause;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.BaseUnits;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** The meters of one guard. They read its status when they are published, so a lookup pays nothing for them. */
record GuardMeters(BloomGuard guard, MeterRegistry registry) {

    private static final String PREFIX = "bloomguard.";

    void register() {
        lookups("rejected", GuardStatus::rejected);
        lookups("confirmed", GuardStatus::confirmed);
        lookups("passed", GuardStatus::passed);
        lookups("open", GuardStatus::open);
        for (OpenCause cause : OpenCause.values()) {
            diagnosed("open.lookups", "Keys that passed in doubt", it -> it.open(cause), "cause", spelled(cause));
        }
        diagnosed("confirmations", "Times that the source was asked about keys", Diagnosis::statements);
        diagnosed("confirmation.keys", "Keys that the source was asked about", Diagnosis::askedKeys);
        diagnosed("log.reads", "Reads of the key log, which the guards of a database share", Diagnosis::logReads);
        diagnosed("scan.failures", "Scans that failed", Diagnosis::failedScans);
        counter("false.positives", "Calls that the filter passed and that found nothing", GuardStatus::falsePositives);
        counter("wrong.rejections", "Rows found although the filter lacked their key", GuardStatus::wrongRejections);

        gauge("rejecting", "1 while the guard works as configured", status -> status.rejecting() ? 1 : 0);
        gauge(
                "careful",
                "1 while the guard confirms every rejection, having found a row written around it",
                status -> status.careful() ? 1 : 0);
        for (GuardMode mode : GuardMode.values()) {
            gauge("mode", "1 for the guard's mode", status -> status.mode() == mode ? 1 : 0, "mode", spelled(mode));
        }
        gauge("keys", "About how many keys the filter holds", GuardStatus::keys);
        gauge("error.rate", "The estimated share of absent keys that pass", GuardStatus::errorRate);
        Gauge.builder(PREFIX + "bytes", guard, it -> (double) it.status().bytes())
                .description("The size of the filter")
                .tag("name", guard.name())
                .baseUnit(BaseUnits.BYTES)
                .register(registry);
        age("filter.age", "The time since the filter was built from a scan", Diagnosis::filterAge);
        age("log.behind", "The time since the key log last gave the guard every new key", Diagnosis::logBehind);
        timer(
                "confirmation.waits",
                "Waits of callers for a confirmation",
                () -> diagnosis().confirmationWaits(),
                () -> diagnosis().confirmationWaitTime());
        timer(
                "scans",
                "Complete scans of the source",
                () -> guard.status().scans(),
                () -> guard.status().scanTime());
        timer(
                "writer.waits",
                "Waits for keys to be shared",
                () -> guard.status().writerWaits(),
                () -> guard.status().writerWaitTime());
    }

    private Diagnosis diagnosis() {
        return ((GuardParts) guard).diagnosis();
    }

    private void lookups(String result, ToDoubleFunction<GuardStatus> count) {
        counter("lookups", "Keys that the guard was asked about", count, "result", result);
    }

    private void counter(String name, String text, ToDoubleFunction<GuardStatus> count, String... tags) {
        diagnosed(name, text, same -> count.applyAsDouble(guard.status()), tags);
    }

    private void diagnosed(String name, String text, ToDoubleFunction<Diagnosis> count, String... tags) {
        FunctionCounter.builder(PREFIX + name, guard, same -> count.applyAsDouble(diagnosis()))
                .description(text)
                .tag("name", guard.name())
                .tags(tags)
                .register(registry);
    }

    private void gauge(String name, String text, ToDoubleFunction<GuardStatus> value, String... tags) {
        Gauge.builder(PREFIX + name, guard, it -> value.applyAsDouble(it.status()))
                .description(text)
                .tag("name", guard.name())
                .tags(tags)
                .register(registry);
    }

    private void age(String name, String text, Function<Diagnosis, Optional<Duration>> age) {
        TimeGauge.builder(
                        PREFIX + name,
                        diagnosis(),
                        NANOSECONDS,
                        it -> age.apply(it).map(time -> (double) time.toNanos()).orElse(Double.NaN))
                .description(text)
                .tag("name", guard.name())
                .register(registry);
    }

    private void timer(String name, String text, LongSupplier count, Supplier<Duration> total) {
        FunctionTimer.builder(
                        PREFIX + name,
                        guard,
                        it -> count.getAsLong(),
                        it -> (double) total.get().toNanos(),
                        NANOSECONDS)
                .description(text)
                .tag("name", guard.name())
                .register(registry);
    }
}
