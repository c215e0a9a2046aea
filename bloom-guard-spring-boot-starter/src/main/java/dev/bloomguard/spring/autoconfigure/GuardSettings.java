package dev.bloomguard.spring.autoconfigure;

import dev.bloomguard.internal.Defaults;
import dev.bloomguard.internal.engine.GuardBuilder;
import dev.bloomguard.spring.internal.properties.GuardProperties;
import dev.bloomguard.spring.internal.source.FormatChoice;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** One guard's own properties, over the {@code defaults}, over the built-in values. */
record GuardSettings(String name, @Nullable GuardProperties own, GuardProperties defaults) {

    private <T> Optional<T> get(Function<GuardProperties, @Nullable T> property) {
        return Optional.ofNullable(own)
                .map(property)
                .or(() -> Optional.of(defaults).map(property));
    }

    /** Blank text, such as an empty placeholder gives, counts as not set. */
    Optional<String> text(Function<GuardProperties, @Nullable String> property) {
        return get(property).filter(StringUtils::hasText).map(String::strip);
    }

    FormatChoice keyFormat() {
        return get(GuardProperties::keyFormat).orElse(FormatChoice.AUTO);
    }

    Duration overlap() {
        return get(GuardProperties::overlap).orElse(Defaults.OVERLAP);
    }

    Duration catchUpEvery() {
        return get(it -> it.catchUp().every()).orElse(Defaults.CATCH_UP_EVERY);
    }

    Duration confirmEvery() {
        return get(it -> it.confirm().every()).orElse(Defaults.CONFIRM_EVERY);
    }

    boolean installsLog() {
        return get(it -> it.log().install()).orElse(false);
    }

    Duration logLag() {
        Duration lag = get(it -> it.log().lag()).orElse(Duration.ZERO);
        if (lag.isNegative() || lag.compareTo(Duration.ofMinutes(1)) > 0) {
            throw invalid("log.lag must be from 0 to one minute, such as 100ms, but is " + lag + ".", null);
        }
        return lag;
    }

    GuardProperties.WarmUp warmUp() {
        return get(GuardProperties::warmUp).orElse(GuardProperties.WarmUp.BLOCKING);
    }

    /** A builder with everything set that does not depend on the source. */
    GuardBuilder builder() {
        GuardBuilder builder = new GuardBuilder(name)
                .overlap(overlap())
                .confirmEvery(confirmEvery())
                .audit(
                        get(it -> it.audit().oneIn()).orElse(Defaults.AUDIT_ONE_IN),
                        get(it -> it.audit().maxPerSecond()).orElse(Defaults.AUDITS_PER_SECOND));
        get(GuardProperties::errorRate).ifPresent(builder::errorRate);
        get(GuardProperties::expectedKeys).ifPresent(builder::expectedKeys);
        get(GuardProperties::rebuildEvery).ifPresent(builder::rebuildEvery);
        get(GuardProperties::mode).ifPresent(builder::mode);
        return warmUp() == GuardProperties.WarmUp.NONE ? builder.neverScan() : builder;
    }

    IllegalStateException invalid(String problem, @Nullable Throwable cause) {
        return new IllegalStateException("bloom-guard.guards." + name + ": " + problem, cause);
    }
}
