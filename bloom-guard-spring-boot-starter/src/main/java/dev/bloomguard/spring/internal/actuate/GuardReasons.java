package dev.bloomguard.spring.internal.actuate;

import dev.bloomguard.spring.BloomGuards;
import java.util.LinkedHashMap;
import java.util.Map;

/** The details of the health indicator. It is always up: the application works without its guards, only slower. */
final class GuardReasons {

    private GuardReasons() {}

    static Map<String, String> of(BloomGuards guards) {
        Map<String, String> reasons = new LinkedHashMap<>();
        try {
            guards.all()
                    .forEach(guard -> reasons.put(guard.name(), guard.status().reason()));
        } catch (RuntimeException lateGuardFailed) {
            // The message may come from the application's own source, and quote a key.
            reasons.put(
                    "error",
                    "a guard cannot be built: " + lateGuardFailed.getClass().getName());
        }
        return reasons;
    }
}
